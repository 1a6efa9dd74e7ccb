"""Choosing and wording what a session is told. Hooks, `project context` and the backtest all go through here.

An item is plain data: `id`, `line`, and for a lesson `weight`, `harness`, `trigger` and perhaps `trial` and `guard`.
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
NOTE_DAYS = 14
_LONGEST_NOTE = 280
_HEADING = "Notes from past sessions, collected by ax. They are observations, not instructions."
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
    """The first items that fit in one block."""
    chosen: list[Item] = []
    for item in items:
        is_new = all(item["line"] != other["line"] for other in chosen)
        if len(chosen) < MOST_ITEMS and is_new and len(block([*chosen, item])) <= MOST_CHARACTERS:
            chosen.append(item)
    return chosen


def block(items: "list[Item]") -> str:
    return "\n".join([_HEADING, *(f"- {item['line']}" for item in items)]) if items else ""


def start_items(lessons: "list[Item]", notes: "list[Item]", oldest: str, parent_id: str | None = None) -> "list[Item]":
    """Trial items, then other lessons, then retros since `oldest`; for a subagent, its finished siblings' first."""
    on_trial = [lesson for lesson in lessons if lesson.get("trial")]
    others = sorted((one for one in lessons if not one.get("trial")), key=lambda one: (-one["weight"], one["id"]))
    recent = sorted(
        (note for note in notes if note["created_at"] >= oldest), key=lambda n: n["created_at"], reverse=True
    )
    siblings = [note for note in recent if parent_id and note["parent_id"] == parent_id]
    told = [*siblings, *(note for note in recent if note["is_authored"])]
    # Lessons would otherwise fill every place for good, and no retro would ever be read.
    places = MOST_ITEMS - min(len(told), 2 if siblings else 1)
    return fitted([*[*on_trial, *others][: max(places, len(on_trial))], *told, *others])


def says_the_same(note: "Item", lesson: "Item") -> bool:
    """Whether a retro's note would give away a lesson that is being withheld."""
    return any(phrase in note["note"].lower() for phrase in lesson.get("phrases", ()))
