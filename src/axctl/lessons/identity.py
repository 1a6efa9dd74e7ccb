"""Which stored lesson a candidate is. An id is given once, and outlives any change of key, wording or scope."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from axctl.lessons import decisions, table
from axctl.lessons.model import Candidate, Lesson, home_of
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_MERGE = """
    UPDATE lesson_alias SET lesson_id = :heir WHERE lesson_id = :old;
    INSERT OR REPLACE INTO lesson_alias VALUES (:old, :heir);
    UPDATE OR IGNORE lesson_retro SET lesson_id = :heir WHERE lesson_id = :old;
    UPDATE lesson SET measured_by = 'lesson:' || :heir WHERE measured_by = 'lesson:' || :old;
    UPDATE decision SET lesson_id = :heir WHERE lesson_id = :old"""


class Lineage:
    """How the lessons of the last ingest relate to the candidates of this one, which go by their index."""

    def __init__(self, store: Store, stored: list[Lesson], candidates: Sequence[Candidate]) -> None:
        self._stored, self._candidates = stored, candidates
        self._by_key: dict[tuple[str, str | None], int] = {}
        citing: dict[str, set[int]] = defaultdict(set)
        for index, candidate in enumerate(candidates):
            self._by_key[candidate.key, home_of(candidate)] = index
            for key in candidate.former_keys:
                self._by_key.setdefault((key, home_of(candidate)), index)
            for one in candidate.evidence:
                citing[one.ref or one.id].add(index)
        self._sizes: Counter[str] = Counter()
        self._shared: dict[str, Counter[int]] = defaultdict(Counter)
        for lesson_id, cited in store.rows("SELECT DISTINCT lesson_id, coalesce(ref, mistake_id) FROM lesson_hit"):
            self._sizes[lesson_id] += 1
            self._shared[lesson_id].update(sorted(citing.get(cited, ())))

    def heir(self, lesson: Lesson) -> int | None:
        by_key = self._by_key.get((lesson.key, home_of(lesson)), self._by_key.get((lesson.key, None)))
        return by_key if by_key is not None else next(iter(self.relatives(lesson)), None)

    def relatives(self, lesson: Lesson) -> list[int]:
        """Closest first: those that hold half of its evidence, or have half of theirs from it."""
        return [
            index
            for index, shared in self._shared[lesson.id].most_common()
            if 2 * shared >= min(self._sizes[lesson.id], len(self._candidates[index].evidence))
        ]

    def forebears(self) -> dict[int, list[Lesson]]:
        """The stored lessons that each candidate continues. The first, by key and then by age, gives its id."""
        found = defaultdict(list)
        for lesson in sorted(self._stored, key=lambda one: (one.created_at or "", one.first_seen or "", one.id)):
            if (index := self.heir(lesson)) is not None:
                found[index].append(lesson)
        for index, lessons in found.items():
            lessons.sort(key=lambda lesson: lesson.key != self._candidates[index].key)
        return found


def merge(store: Store, old_id: str, heir_id: str) -> None:
    """Both ids lead to the heir from now on. Each decision keeps to the place where it was made."""
    store.run(_MERGE, {"old": old_id, "heir": heir_id})
    table.remove(store, old_id)


def keep_muted(store: Store, lesson: Lesson, muted: dict[str, str]) -> None:
    """`muted` has the reason, by place, for which a lesson that this one continues was muted."""
    for place, reason in muted.items():
        if Policy(store).standing(lesson, place).status != "muted":
            decisions.carry(store, lesson.id, place, decisions.Mute(reason))
