"""What a starting session shows the person, and not the model."""

from axctl.base import paths
from axctl.base.text import counted, one_line
from axctl.briefing.items import Item, LessonItem, Untold

_MOST_QUOTED = 3
_LONGEST_QUOTE = 140


def _shown_file() -> str:
    return paths.data("briefing", "shown")


def _shown() -> set[str]:
    try:
        with open(_shown_file(), encoding="utf-8", errors="replace") as file:
            return set(file.read().split())
    except FileNotFoundError:
        return set()


def unseen(told: list[Item], waiting: list[Untold]) -> tuple[list[LessonItem], list[Untold]]:
    """The lessons that no session has announced yet. One that the user accepted is no news."""
    shown = _shown() if told or waiting else set()
    new = [item for item in told if isinstance(item, LessonItem) and item.is_news and item.id not in shown]
    return new, [item for item in waiting if _name(item) not in shown]


def _name(item: Item) -> str:
    """A suggestion is news again once it is told."""
    return f"suggested:{item.id}" if isinstance(item, Untold) else item.id


def mark_shown(items: list[Item]) -> None:
    if items:
        with open(_shown_file(), "a", encoding="utf-8") as file:
            file.write("".join(f"{_name(item)}\n" for item in items))


def text(new: list[LessonItem], waiting: int, due: int, left_out: list[LessonItem]) -> str:
    """One line. An agent can speak for the user through `ax remember`, so each of those is quoted on its own."""
    own, mined = [item for item in new if item.is_own], [item for item in new if not item.is_own]
    remembered = [f"ax remembers {_quoted(item)} (`ax lessons mute {item.id}`)" for item in own[:_MOST_QUOTED]]
    more = len(own[_MOST_QUOTED:]) + len(mined[1:])
    named = ", ".join(item.id for item in left_out[:_MOST_QUOTED]) + (", \u2026" if left_out[_MOST_QUOTED:] else "")
    parts = [
        left_out and f"no room to tell {len(left_out):,} of your rules: {named} (`ax doctor`)",
        mined and f"now telling sessions {_quoted(mined[0])}",
        more and f"{counted(more, 'more new lesson')} (`ax lessons`)",
        waiting and f"{counted(waiting, 'suggestion')} to review (`ax lessons review`)",
        due and f"{counted(due, 'verdict')} due (`ax improve verdict`)",
    ]
    summary = "; ".join(part for part in parts if isinstance(part, str))
    return "\n".join([*remembered, *([f"ax: {summary}"] if summary else [])])


def _quoted(item: LessonItem) -> str:
    return f"\u201c{one_line(item.text, _LONGEST_QUOTE)}\u201d"
