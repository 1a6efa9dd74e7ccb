"""Replaying the history: which mistakes would an agent already have been told about?"""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from axctl.briefing import notes
from axctl.lessons import sightings
from axctl.lessons.delivery import Ranking, lesson_line
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, recurrences
from axctl.lessons.model import total
from axctl.lessons.use import WorkingCall, working_calls
from axctl.lessons.wording import Wording, worded
from axctl.store.database import Store

CAVEAT = "This is an upper bound: it shows that the agent would have been told, not that it would have listened."
_LEARNED_AT = """
    SELECT ended_at FROM session WHERE id IN (SELECT root_id FROM lesson_hit WHERE lesson_id = ?)
    ORDER BY ended_at LIMIT 1 OFFSET ?"""


@dataclass(frozen=True)
class LessonBacktest:
    id: str
    text: str
    mistakes: int
    preventable: int
    false_alarms: int
    preventable_cost_usd: float | None


@dataclass(frozen=True)
class Backtest:
    mistakes: int
    preventable: int
    false_alarms: int
    preventable_cost_usd: float | None
    lessons: list[LessonBacktest]
    note: str = CAVEAT


def false_alarms(store: Store, lesson_id: str) -> list[WorkingCall]:
    """Working calls that a guard would have denied, from when the lesson could first have been learned."""
    sql = "SELECT trigger, iif(scope = 'repository', repository_id, NULL) FROM lesson WHERE id = ? AND kind IN (?, ?)"
    learned_at = store.value(_LEARNED_AT, (lesson_id, LEAST_SESSIONS - 1)) or ""
    return [
        call
        for trigger, repository_id in store.rows(sql, (lesson_id, "command", "path"))
        for call in working_calls(store, json.loads(trigger), repository_id, learned_at)
    ]


class _Replay:
    def __init__(self, store: Store, hits: list[Sighting]) -> None:
        sql = "SELECT id, repository_id, source, coalesce(started_at, ''), coalesce(ended_at, '') FROM session"
        self._sessions = {row[0]: row[1:] for row in store.rows(f"{sql} WHERE is_top_level ORDER BY started_at")}
        self._ranking = Ranking(store)
        self._hits = sorted((hit for hit in hits if hit.root_id in self._sessions), key=self._ended_at)
        self._wordings: dict[tuple[str, int], Wording] = {}

    def _ended_at(self, hit: Sighting) -> str:
        return str(self._sessions[hit.root_id][3])

    def told(self, root_ids: set[str]) -> Iterator[tuple[str, set[str]]]:
        """Each session, with the earlier mistakes whose lessons would have been in its start block."""
        for known, roots in groupby((root for root in self._sessions if root in root_ids), self._mistakes_before):
            lessons = self._lessons(self._hits[:known])
            for root_id in roots:
                repository_id, harness, started_at, _ = self._sessions[root_id]
                items = [
                    item | {"weight": self._ranking.weight(item["times"], started_at)}
                    for found, item in lessons
                    if (found.scope != "repository" or found.hits[0].repository_id == repository_id)
                    and found.harness in (None, harness)
                ]
                yield root_id, {hit.id for item in notes.start_items(items, [], "") for hit in item["hits"]}

    def _mistakes_before(self, root_id: str) -> int:
        return bisect_right(self._hits, self._sessions[root_id][2], key=self._ended_at)

    def _lessons(self, hits: list[Sighting]) -> list[tuple[Recurrence, dict[str, Any]]]:
        lessons = []
        for found in recurrences(hits):
            if not found.merged_into and not (wording := self._wording(found)).risk:
                times = list({hit.root_id: (hit.repository_id, hit.ts) for hit in found.hits}.values())
                line = lesson_line(wording.text, len(times))
                lessons.append((found, {"id": found.id, "line": line, "hits": found.hits, "times": times}))
        return lessons

    def _wording(self, found: Recurrence) -> Wording:
        if (key := (found.id, len(found.hits))) not in self._wordings:
            self._wordings[key] = worded(found)
        return self._wordings[key]


def backtest(store: Store, repository_id: str | None = None) -> Backtest:
    by_id = {hit.id: hit for hit in sightings.load(store)}
    hits: dict[str, list[Sighting]] = defaultdict(list)
    for lesson_id, mistake_id in store.rows("SELECT lesson_id, mistake_id FROM lesson_hit"):
        hits[lesson_id] += filter(None, [by_id.get(mistake_id)])
    replay = _Replay(store, list({hit.id: hit for group in hits.values() for hit in group}.values()))
    texts = dict(store.rows("SELECT id, text FROM lesson WHERE retired_reason IS NULL"))
    in_scope = {lesson: [hit for hit in hits[lesson] if repository_id in (None, hit.repository_id)] for lesson in texts}
    made: dict[str, set[str]] = defaultdict(set)
    for lesson_id, own in in_scope.items():
        for hit in own:
            made[hit.root_id].add(lesson_id)
    warned: dict[str, set[str]] = defaultdict(set)
    for root_id, mistakes in replay.told(set(made)):
        for lesson_id in made[root_id]:
            if any(hit.id in mistakes for hit in hits[lesson_id]):
                warned[lesson_id].add(root_id)
    rows = []
    for lesson_id, text in texts.items():
        own, told = in_scope[lesson_id], warned[lesson_id]
        roots = {hit.root_id for hit in own}
        cost = total(hit.cost_usd for hit in own if hit.root_id in told) if told else 0.0
        if roots:
            rows.append(
                LessonBacktest(lesson_id, text, len(roots), len(told), len(false_alarms(store, lesson_id)), cost)
            )
    rows.sort(key=lambda row: (-row.preventable, -row.mistakes, row.id))
    return Backtest(
        sum(row.mistakes for row in rows),
        sum(row.preventable for row in rows),
        sum(row.false_alarms for row in rows),
        total(row.preventable_cost_usd for row in rows if row.preventable) if any(r.preventable for r in rows) else 0.0,
        rows,
    )
