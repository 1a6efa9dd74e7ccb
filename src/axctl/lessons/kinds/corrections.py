"""The user keeps correcting agents in the same way. The lesson quotes them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from axctl.base.text import one_line
from axctl.lessons import directions
from axctl.lessons.directions import Direction
from axctl.lessons.members import Sessions
from axctl.lessons.model import Candidate, History, Lesson, Measure
from axctl.shell.similarity import grouped
from axctl.store.database import Store

_LEAST_SESSIONS = 2
_LEAST_TURNS = 3
_LEAST_LASTING_TURNS = 2
_REPOSITORIES_FOR_GLOBAL = 3
# "No, try again" names nothing that a later session could act on.
_LEAST_WORDS = 2
_LONGEST_RULE = 300
_ROOTS = "SELECT id FROM session WHERE is_top_level AND repository_id NOT NULL"


class Repeated(NamedTuple):
    key: str
    turns: list[Direction]


class Corrections:
    name = "corrections"

    def observe(self, history: History) -> Sequence[Direction]:
        said = directions.said_in(Sessions(history.store, history.store.column(_ROOTS)))
        return [one for one in said if len(one.stems) >= _LEAST_WORDS and one.repository_id]

    def group(self, seen: Sequence[Direction]) -> Iterable[Repeated]:
        by_target: dict[str, list[Direction]] = defaultdict(list)
        for direction in seen:
            by_target[direction.targets[0]].append(direction)
        for target, said in sorted(by_target.items()):
            for words, members in grouped([one.stems for one in said], []).items():
                by_repository: dict[str, list[Direction]] = defaultdict(list)
                for turn in (turns := [said[index] for index in members]):
                    by_repository[turn.repository_id].append(turn)
                for own in [turns] if len(by_repository) >= _REPOSITORIES_FOR_GLOBAL else by_repository.values():
                    yield Repeated(f"correction:{target}:{' '.join(sorted(words))}", own)

    def word(self, group: Repeated) -> Candidate | None:
        turns = group.turns
        lasting = [turn for turn in turns if turn.is_lasting]
        is_rare = len(turns) < (_LEAST_LASTING_TURNS if lasting else _LEAST_TURNS)
        if is_rare or len({turn.root_id for turn in turns}) < _LEAST_SESSIONS:
            return None
        rule = one_line((lasting or turns)[-1].quote, _LONGEST_RULE)
        return Candidate(
            text=f'The user has had to say this more than once, so act on it unasked: "{rule}"',
            kind="wish",
            key=group.key,
            scope="repository" if len({turn.repository_id for turn in turns}) == 1 else "global",
            repository_id=turns[0].repository_id,
            fix=rule,
            evidence=turns,
        )

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure:
        return directions.repeats(Sessions(store, root_ids), lesson.key.partition(":")[2])

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None


KIND = Corrections()
