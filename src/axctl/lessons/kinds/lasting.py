"""The person says that something should last. Their words become a suggestion."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from axctl.base.safety import risk
from axctl.base.text import one_line
from axctl.feedback.lasting import lasting_wish
from axctl.lessons import table
from axctl.lessons.adding import says_the_same
from axctl.lessons.learning.pasted import typed_parts
from axctl.lessons.learning.turns import human_turns
from axctl.lessons.model import Candidate, Evidence, History, Lesson
from axctl.shell.similarity import stems
from axctl.store.database import Store

_LONGEST_WISH = 280
_LONGEST_PLAIN_TURN = 600
_MOST_PLAIN_LINES = 3
_LEAST_WORDS = 2


class Wish(Evidence, kw_only=True):
    is_outright: bool


def _is_plain(text: str, parts: list[str | None], wish: str) -> bool:
    """Whether the turn can hardly hold anything pasted."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    is_introduced = text.partition(wish)[0].rstrip().endswith(":") or any(line.endswith(":") for line in lines[:-1])
    is_short = len(text) <= _LONGEST_PLAIN_TURN and len(lines) <= _MOST_PLAIN_LINES
    return None not in parts and is_short and not is_introduced


def _wish(turn: Evidence) -> Wish | None:
    if not lasting_wish(turn.quote):
        return None
    parts = typed_parts(turn.quote)
    for wish, lasts in filter(None, (lasting_wish(part) for part in parts if part)):
        is_telling = len(wish) <= _LONGEST_WISH and len(stems(wish) - stems("remember future forward")) >= _LEAST_WORDS
        # Plans and reviews are full of "always" and "never".
        if is_telling and (lasts or _is_plain(turn.quote, parts, wish)):
            return Wish(**asdict(replace(turn, quote=one_line(wish, _LONGEST_WISH))), is_outright=lasts)
    return None


def _wishes(store: Store) -> list[Wish]:
    return list(filter(None, map(_wish, human_turns(store))))


def _key(wish: Wish) -> str:
    return " ".join(wish.quote.casefold().rstrip(".!").split())


class Lasting:
    def __init__(self, name: str, *, is_outright: bool) -> None:
        self.name, self._is_outright = name, is_outright

    def observe(self, history: History) -> Sequence[Wish]:
        return [wish for wish in history.shared(_wishes) if wish.is_outright == self._is_outright]

    def group(self, seen: Sequence[Wish]) -> Iterable[list[Wish]]:
        groups: dict[tuple[str, str], list[Wish]] = defaultdict(list)
        for wish in seen:
            groups[wish.repository_id, _key(wish)].append(wish)
        return groups.values()

    def word(self, group: list[Wish]) -> Candidate | None:
        first = group[0]
        return Candidate(
            text=f'The user said: "{first.quote}"',
            kind="wish",
            key=f"lasting:{_key(first)}",
            author="user",
            repository_id=first.repository_id,
            evidence=group,
            warning=risk(first.quote),
        )

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> None:
        """Only a model can tell that it was said again in other words."""

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        own = table.where(
            store, "mined_by IS NULL AND author = 'user' AND ifnull(repository_id = ?, true)", (lesson.repository_id,)
        )
        return next((f"you keep it as {one.id}" for one in own if says_the_same(one.text, lesson.text)), None)


KIND = Lasting("lasting", is_outright=True)
