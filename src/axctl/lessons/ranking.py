"""The one order of lessons, for hooks and lists alike: by the calls that knowing each is likely to save."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from math import log2
from typing import Any

from axctl.lessons import table
from axctl.lessons.model import Lesson
from axctl.store.database import Store

# A hit counts half as much after this many later sessions.
_HALF_LIFE_SESSIONS = 50
_STARTS = "SELECT started_at FROM session WHERE repository_id IS ? AND is_top_level AND started_at NOT NULL ORDER BY 1"
_LATEST_HITS = "SELECT repository_id, max(ts) FROM lesson_hit WHERE lesson_id = ? GROUP BY root_id"


class Ranking:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._starts = cache(lambda repository_id: store.column(_STARTS, (repository_id,)))
        self._noted = cache(lambda: dict(store.rows("SELECT lesson_id, likelihood FROM lesson_likelihood")))

    def weight(self, lesson: Lesson) -> float:
        noted = self._noted().get(lesson.id)
        return round((self.likelihood(lesson) if noted is None else float(noted)) * lesson.saving, 4)

    def ranked(self, lessons: Iterable[Lesson]) -> list[Lesson]:
        return sorted(lessons, key=lambda lesson: (-self.weight(lesson), lesson.id))

    def likelihood(self, lesson: Lesson) -> float:
        """How likely it is to come up again: each session in which it did counts, and counts less as others follow."""
        if lesson.origin != "team" and (hits := self._store.rows(_LATEST_HITS, (lesson.id,))):
            return self.decayed(hits)
        # Only its last hit has a time, and a large team's counts must not crowd out what happened here.
        return self.decayed([(lesson.repository_id, lesson.last_seen)]) * log2(max(lesson.sessions, 1))

    def decayed(self, hits: Iterable[tuple[Any, ...]], now: str = "9999") -> float:
        """`hits` holds a repository id and a time for each session."""
        later = (
            bisect_right(self._starts(owner), now) - bisect_right(self._starts(owner), ts or "") for owner, ts in hits
        )
        return round(sum(0.5 ** (count / _HALF_LIFE_SESSIONS) for count in later), 4)


def note_likelihoods(store: Store) -> None:
    """A mined lesson's takes a pass over its repository's sessions, so it is worked out along with the mining."""
    with store.transaction():
        store.run("DELETE FROM lesson_likelihood")
        ranking = Ranking(store)
        rows = [(one.id, ranking.likelihood(one)) for one in table.where(store, "mined_by NOT NULL")]
        store.run_many("INSERT INTO lesson_likelihood VALUES (?, ?)", rows)
