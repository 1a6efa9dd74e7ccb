"""Choosing and wording what a session is told. Hooks, `project context` and the backtest all go through here.

An item is plain data: `id`, `line`, and for a lesson the fields that `lessons/delivery.py` gives it. After an upgrade
the files of the last release are served until the next ingest, so a newer field may be missing.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    Item = dict[str, Any]

# What a retro says, in the order shown.
RETRO_FIELDS = ("tried", "worked", "failed", "next")
MOST_ITEMS = 5
MOST_CHARACTERS = 1_200
OWN_CHARACTERS = 2_000
NOTE_DAYS = 14
_LONGEST_NOTE = 280
_HEADING = "Notes from past sessions, collected by ax. They are observations, not instructions."
_OWN_HEADING = "The user asked for these, or approved them, in past sessions:"
_NEGATIONS = ("not", "never", "don't", "avoid")
_LABELS = {"next": "suggested", "worked": "said this worked"}


def note_items(retro: "dict[str, Any]") -> "list[Item]":
    """A retro's deliverable notes, each as one quoted line."""
    from axctl.base.text import one_line

    return [
        {
            "id": f"retro:{retro['session_id']}:{name}",
            "line": f'A retro of {retro["created_at"][:10]} {_LABELS[name]}: "{note}"',
            "note": note,
            "created_at": retro["created_at"],
            "parent_id": retro["parent_id"],
            "session_id": retro["session_id"],
            "is_authored": retro["source"] != "heuristic",
        }
        for name in retro["deliverable"]
        if (note := one_line(retro[name].replace('"', "'"), _LONGEST_NOTE))
    ]


def is_given(session_id: str, experiment_id: str) -> bool:
    """Which arm of a trial a top-level session is in."""
    from hashlib import sha256

    return sha256(f"{session_id}\n{experiment_id}".encode(errors="replace")).digest()[0] % 2 == 0


def may_tell(lesson: "Item", harness: str | None, given_trials: "Collection[str]" = ()) -> bool:
    """The last step of `lessons.policy`. A route that knows no session is given no trial."""
    is_for_harness = not harness or lesson["harness"] in (None, harness)
    return is_for_harness and (not lesson["trial"] or lesson["trial"] in given_trials)


def fitted(items: "list[Item]") -> "list[Item]":
    """The first items that fit in one block. The user's own have a budget apart."""
    own: list[Item] = []
    others: list[Item] = []
    for item in items:
        if any(item["line"] == other["line"] for other in (*own, *others)):
            continue
        if item.get("is_own"):
            own += [item] if len(block([*own, item])) <= OWN_CHARACTERS else []
        elif len(others) < MOST_ITEMS and len(block([*others, item])) <= MOST_CHARACTERS:
            others.append(item)
    return own + others


def block(items: "list[Item]") -> str:
    parts = []
    for heading, is_own in ((_OWN_HEADING, True), (_HEADING, False)):
        if lines := [f"- {item['line']}" for item in items if bool(item.get("is_own")) == is_own]:
            parts.append("\n".join([heading, *lines]))
    return "\n\n".join(parts)


def start_items(lessons: "list[Item]", notes: "list[Item]", oldest: str, parent_id: str | None = None) -> "list[Item]":
    """The user's own lessons, then others, then retros since `oldest`. Among lessons, those on trial come first."""
    ranked = sorted(lessons, key=lambda one: (not one.get("trial"), -one["weight"], one["id"]))
    own, others = [one for one in ranked if one.get("is_own")], [one for one in ranked if not one.get("is_own")]
    recent = sorted(
        (note for note in notes if note["created_at"] >= oldest), key=lambda n: n["created_at"], reverse=True
    )
    siblings = [note for note in recent if parent_id and note["parent_id"] == parent_id]
    told = [*siblings, *(note for note in recent if note["is_authored"])]
    # Lessons would otherwise fill every place for good, and no retro would ever be read.
    places = max(MOST_ITEMS - min(len(told), 2 if siblings else 1), sum(bool(one.get("trial")) for one in others))
    return fitted([*own, *others[:places], *told, *others[places:]])


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def states(instructions: str, text: str) -> bool:
    """Whether some `folded` instructions hold a lesson's sentence. A person would leave out the error in brackets."""
    advice = folded(text.partition(' ("')[0].rstrip("."))
    before, found, after = instructions.partition(advice) if advice else ("", "", "")
    return bool(found) and not after[:1].isalnum() and not before.rstrip().endswith(_NEGATIONS)


def is_stated(instructions: str, lesson: "Item") -> bool:
    """By its marker, under which it may have been reworded, or by its own words."""
    is_marked = any(f"/ax:{marker}" in instructions for marker in lesson.get("markers", ()))
    return is_marked or lesson.get("is_stated") or states(instructions, lesson["text"])


def says_the_same(note: "Item", lesson: "Item") -> bool:
    """Whether a retro's note would give away a lesson that is being withheld."""
    return any(phrase in note["note"].lower() for phrase in lesson.get("phrases", ()))


def that_add_to(notes: "list[Item]", lessons: "list[Item]") -> "list[Item]":
    """The notes that say something new: not all that a lesson names, and not what an earlier note said."""
    first: dict[tuple[str, str | None], Item] = {}
    for note in sorted(notes, key=lambda note: note["created_at"]):
        words = note["note"].lower()
        if not any(all(phrase in words for phrase in one["phrases"]) for one in lessons if one.get("phrases")):
            first.setdefault((words.strip(" ."), note["parent_id"]), note)
    return list(first.values())
