"""Choosing and wording what a session is told. Hooks, `project context` and the backtest all go through here."""

from axctl.briefing.items import Item, LessonItem, Note, Untold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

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


def note_items(retro: "dict[str, Any]") -> list[Note]:
    """A retro's deliverable notes, each as one quoted line."""
    from axctl.base.text import one_line

    about = (retro["created_at"], retro["session_id"], retro["parent_id"], retro["source"] != "heuristic")
    return [
        Note(
            f"retro:{retro['session_id']}:{name}",
            f'A retro of {retro["created_at"][:10]} {_LABELS[name]}: "{note}"',
            note,
            *about,
        )
        for name in retro["deliverable"]
        if (note := one_line(retro[name].replace('"', "'"), _LONGEST_NOTE))
    ]


def is_given(session_id: str, experiment_id: str) -> bool:
    """Which arm of a trial a top-level session is in."""
    from hashlib import sha256

    return sha256(f"{session_id}\n{experiment_id}".encode(errors="replace")).digest()[0] % 2 == 0


def fitted(items: "Sequence[Item]") -> list[Item]:
    """The first items that fit in one block. The user's own have a budget apart."""
    own: list[Item] = []
    others: list[Item] = []
    for item in items:
        if any(item.line == other.line for other in (*own, *others)):
            continue
        if item.is_own:
            own += [item] if len(block([*own, item])) <= OWN_CHARACTERS else []
        elif len(others) < MOST_ITEMS and len(block([*others, item])) <= MOST_CHARACTERS:
            others.append(item)
    return own + others


def block(items: "Sequence[Item]") -> str:
    parts = []
    for heading, is_own in ((_OWN_HEADING, True), (_HEADING, False)):
        if lines := [f"- {item.line}" for item in items if item.is_own == is_own]:
            parts.append("\n".join([heading, *lines]))
    return "\n\n".join(parts)


def start_items(lessons: list[LessonItem], notes: list[Note], oldest: str, parent_id: str | None = None) -> list[Item]:
    """The user's own lessons, then others, then retros since `oldest`. Among lessons, those on trial come first."""
    ranked = sorted(lessons, key=lambda one: (not one.trial, -one.weight, one.id))
    own, others = [one for one in ranked if one.is_own], [one for one in ranked if not one.is_own]
    recent = sorted((note for note in notes if note.created_at >= oldest), key=lambda n: n.created_at, reverse=True)
    siblings = [note for note in recent if parent_id and note.parent_id == parent_id]
    told = [*siblings, *(note for note in recent if note.is_authored)]
    # Lessons would otherwise fill every place for good, and no retro would ever be read.
    places = max(MOST_ITEMS - min(len(told), 2 if siblings else 1), sum(bool(one.trial) for one in others))
    return fitted([*own, *others[:places], *told, *others[places:]])


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def states(instructions: str, text: str) -> bool:
    """Whether some `folded` instructions hold a lesson's sentence. A person would leave out the error in brackets."""
    advice = folded(text.partition(' ("')[0].rstrip("."))
    before, found, after = instructions.partition(advice) if advice else ("", "", "")
    return bool(found) and not after[:1].isalnum() and not before.rstrip().endswith(_NEGATIONS)


def is_stated(instructions: str, lesson: LessonItem) -> bool:
    """By its marker, under which it may have been reworded, or by its own words."""
    is_marked = any(f"/ax:{marker}" in instructions for marker in lesson.markers)
    return is_marked or lesson.is_stated or states(instructions, lesson.text)


def says_the_same(note: Note, lesson: LessonItem | Untold) -> bool:
    """Whether a retro's note would give away a lesson that is being withheld."""
    return any(phrase in note.note.lower() for phrase in lesson.phrases)


def that_add_to(notes: list[Note], lessons: list[LessonItem]) -> list[Note]:
    """The notes that say something new: not all that a lesson names, and not what an earlier note said."""
    first: dict[tuple[str, str | None], Note] = {}
    for note in sorted(notes, key=lambda note: note.created_at):
        words = note.note.lower()
        if not any(all(phrase in words for phrase in one.phrases) for one in lessons if one.phrases):
            first.setdefault((words.strip(" ."), note.parent_id), note)
    return list(first.values())
