"""The person says that something should last. Their words become a suggestion."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from axctl.base.safety import risk
from axctl.feedback.lasting import typed_wish
from axctl.lessons import table
from axctl.lessons.adding import says_the_same
from axctl.lessons.learning.turns import human_turns
from axctl.lessons.model import Candidate, Evidence, History, Lesson
from axctl.store.database import Store


class Wish(Evidence, kw_only=True):
    is_outright: bool


def _wish(turn: Evidence) -> Wish | None:
    found = typed_wish(turn.quote)
    return Wish(**asdict(replace(turn, quote=found.sentence)), is_outright=found.is_outright) if found else None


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
