"""Choosing and wording what a session is told. Hooks, `project context` and the backtest all go through here."""

from axctl.briefing.items import Item, LessonItem, Note, Untold

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeVar

    Told = TypeVar("Told", bound=Item)

# What a retro says, in the order shown.
RETRO_FIELDS = ("tried", "worked", "failed", "next")
MOST_ITEMS = 5
MOST_CHARACTERS = 1_200
# Of one answer, in bytes. Above 10,000 some harnesses cut it, or show the model only a preview.
ROOM = 9_000
# The rest is for what a subagent is asked besides.
_ROOM_FOR_RULES = ROOM - 250
NOTE_DAYS = 14
_LONGEST_NOTE = 280
_HEADING = "Notes from past sessions, collected by ax. They are observations, not instructions."
_OWN_HEADING = "The user asked for these, or approved them, in past sessions:"
_REMINDER_HEADING = "ax reminds you of what the user asked for, since it may apply now:"
_NEGATIONS = ("not", "never", "don't", "avoid")
_LABELS = {"next": "suggested", "failed": "said this failed", "worked": "said this worked"}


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
            branch=None if name == "worked" else retro.get("facts", {}).get("branch") or "",
        )
        for name in retro["deliverable"]
        if (note := one_line(retro[name].replace('"', "'"), _LONGEST_NOTE))
    ]


def is_given(session_id: str, experiment_id: str) -> bool:
    """Which arm of a trial a top-level session is in."""
    from hashlib import sha256

    return sha256(f"{session_id}\n{experiment_id}".encode(errors="replace")).digest()[0] % 2 == 0


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _within(items: "Sequence[Told]", room: int) -> "list[Told]":
    """As many as there is room for, as lines of a list. One that is too long does not hold back the next."""
    kept: dict[str, Told] = {}
    for item in items:
        if item.line not in kept and (needed := size(f"\n- {item.line}")) <= room:
            kept[item.line], room = item, room - needed
    return list(kept.values())


def fitted(items: "Sequence[Item]") -> list[Item]:
    """The first items that fit in one block. The user's own take their room first."""
    own = _within([item for item in items if item.is_own], _ROOM_FOR_RULES - len(_OWN_HEADING))
    room, said = min(MOST_CHARACTERS, _ROOM_FOR_RULES - size(block(own)) - 2), {item.line for item in own}
    others = [item for item in items if not item.is_own and item.line not in said]
    return own + _within(others, room - len(_HEADING))[:MOST_ITEMS]


def crowded_out(lessons: "Sequence[LessonItem]", told: "Sequence[Item]") -> list[LessonItem]:
    """Those that a block of the `told` items leaves unsaid."""
    said = {item.line for item in told}
    return [lesson for lesson in lessons if lesson.line not in said]


def fitted_reminders(lessons: "Sequence[LessonItem]", room: int) -> list[LessonItem]:
    return _within(lessons, room - len(_REMINDER_HEADING))


def reminder(lessons: "Sequence[LessonItem]") -> str:
    return "\n".join([_REMINDER_HEADING, *(f"- {lesson.line}" for lesson in lessons)])


def block(items: "Sequence[Item]") -> str:
    parts = []
    for heading, is_own in ((_OWN_HEADING, True), (_HEADING, False)):
        if lines := [f"- {item.line}" for item in items if item.is_own == is_own]:
            parts.append("\n".join([heading, *lines]))
    return "\n\n".join(parts)


def start_items(lessons: list[LessonItem], notes: list[Note], oldest: str, parent_id: str | None = None) -> list[Item]:
    """The user's own lessons, then others, then retros since `oldest`. Among lessons, those on trial come first."""
    ranked = sorted(lessons, key=lambda one: (not one.trial, -one.weight, one.id))
    # A rule with a moment has another way to arrive. Otherwise the older stays, so a new rule never displaces one.
    own = sorted((one for one in ranked if one.is_own), key=lambda one: (not one.trial, bool(one.moment), one.position))
    others = [one for one in ranked if not one.is_own]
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
