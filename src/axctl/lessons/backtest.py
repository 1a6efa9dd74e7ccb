"""Replaying the history: which mistakes would an agent already have been told about?"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from axctl.base import output
from axctl.base.output import dollars, lines, wrapped
from axctl.base.text import counted
from axctl.briefing import notes
from axctl.briefing.items import LessonItem
from axctl.lessons import kinds, table
from axctl.lessons.delivery import lesson_line
from axctl.lessons.dry_run import Matcher, PastCall, working_calls
from axctl.lessons.gate import Gate
from axctl.lessons.mining import LEAST_SESSIONS
from axctl.lessons.model import Candidate, Evidence, History, Lesson, home_of, total
from axctl.lessons.ranking import Ranking
from axctl.store.database import Store

CAVEAT = "This is an upper bound: it shows that the agent would have been told, not that it would have listened."
# A lesson is mined again whenever its sessions have grown by this much, which is after each of its first few.
_GROWTH = 1.25
_SESSIONS = """
    SELECT id, repository_id, source, coalesce(started_at, ''), coalesce(ended_at, '') FROM session
    WHERE is_top_level ORDER BY started_at"""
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


class _Session(NamedTuple):
    id: str
    repository_id: str
    harness: str
    started_at: str
    ended_at: str


def false_alarms(store: Store, lesson_id: str) -> list[PastCall]:
    """Working calls that a guard would have denied, from when the lesson could first have been learned."""
    sql = "SELECT trigger, iif(scope = 'repository', repository_id, NULL) FROM lesson WHERE id = ? AND kind IN (?, ?)"
    learned_at = store.value(_LEARNED_AT, (lesson_id, LEAST_SESSIONS - 1)) or ""
    return [
        call
        for trigger, repository_id in store.rows(sql, (lesson_id, "command", "path"))
        for call in working_calls(store, Matcher([json.loads(trigger)]), repository_id, learned_at)
    ]


class _Past:
    """One of today's lessons, as mining knew it after some of its sessions had ended."""

    def __init__(self, lesson: Lesson, ranking: Ranking, gate: Gate) -> None:
        self.lesson, self._ranking, self._gate = lesson, ranking, gate
        self._seen: list[Evidence] = []
        self._sessions = self._sessions_when_mined = 0
        # By repository: how likely the mistake was at some time. It falls from there as one session's hit does.
        self._likelihood: dict[str, tuple[float, str]] = {}
        self._lessons: dict[str | None, Lesson] = {}
        # By repository; under None, what was for all.
        self.mined: dict[str | None, Candidate] = {}

    def add(self, session: _Session, seen: list[Evidence]) -> None:
        self._seen += seen
        self._sessions += 1
        owner, ts = session.repository_id, session.ended_at
        self._likelihood[owner] = (self._likelihood_in(owner, ts) + 1, ts)
        if self._sessions >= self._sessions_when_mined * _GROWTH:
            self._sessions_when_mined = self._sessions
            found = (one for _, one in kinds.mined({self.lesson.mined_by or "": self._seen}) if one.is_harmless)
            self.mined = {home_of(one): one for one in found}
            self._lessons = {place: table.lesson_from(one, self.lesson.id) for place, one in self.mined.items()}

    def _likelihood_in(self, owner: str, now: str) -> float:
        value, ts = self._likelihood.get(owner, (0, now))
        return value * self._ranking.decayed([(owner, ts)], now)

    def item(self, session: _Session) -> LessonItem | None:
        found = self.mined.get(session.repository_id) or self.mined.get(None)
        if not found or found.harness not in (None, session.harness):
            return None
        if not self._gate.judged(found, session.started_at).is_harmless:
            return None
        known = self._lessons[home_of(found)]
        owners = [session.repository_id] if home_of(known) else self._likelihood
        weight = known.saving * sum(self._likelihood_in(owner, session.started_at) for owner in owners)
        return LessonItem(known.id, lesson_line(known.text, known.sessions), weight=weight)


def _observations(store: Store, lessons: Sequence[Lesson]) -> dict[str, dict[str, list[Evidence]]]:
    """By top-level session and then by lesson, as each lesson's kind sees them."""
    history, found = History(store), defaultdict[str, dict[str, list[Evidence]]](dict)
    names = {lesson.mined_by for lesson in lessons}
    seen = {name: {one.id: one for one in kinds.kind(name).observe(history)} for name in kinds.KINDS if name in names}
    own = {lesson.id: seen.get(lesson.mined_by or "", {}) for lesson in lessons}
    for lesson_id, cited in store.rows("SELECT lesson_id, mistake_id FROM lesson_hit ORDER BY ts, mistake_id"):
        if one := own.get(lesson_id, {}).get(cited):
            found[one.root_id].setdefault(lesson_id, []).append(one)
    return found


def _replayed(store: Store, lessons: Sequence[Lesson]) -> Iterator[tuple[str, _Session, list[Evidence], bool]]:
    """Each time that a session made a lesson's mistake, and whether its start block would have held the lesson."""
    made, ranking, gate = _observations(store, lessons), Ranking(store), Gate(store)
    pasts = {lesson.id: _Past(lesson, ranking, gate) for lesson in lessons}
    sessions = [_Session(*row) for row in store.rows(_SESSIONS) if row[0] in made]
    unlearned = sorted(sessions, key=lambda session: session.ended_at, reverse=True)
    # The lessons that a session of each repository may be told; under None, those for all.
    known: dict[str | None, dict[str, _Past]] = defaultdict(dict)
    for session in sessions:
        while unlearned and unlearned[-1].ended_at <= session.started_at and unlearned[-1] is not session:
            for lesson_id, seen in made[(ended := unlearned.pop()).id].items():
                pasts[lesson_id].add(ended, seen)
                for place in pasts[lesson_id].mined:
                    known[place][lesson_id] = pasts[lesson_id]
        items = filter(None, (past.item(session) for past in (known[None] | known[session.repository_id]).values()))
        likeliest = nlargest(2 * notes.MOST_ITEMS, items, key=lambda item: item.weight)
        told = {item.id for item in notes.start_items(likeliest, [], "")}
        for lesson_id, seen in made[session.id].items():
            yield lesson_id, session, seen, lesson_id in told


def backtest(store: Store, repository_id: str | None = None) -> Backtest:
    lessons = table.where(store, "retired_reason IS NULL AND mined_by NOT NULL")
    occasions: dict[str, list[tuple[list[Evidence], bool]]] = defaultdict(list)
    for lesson_id, session, seen, was_told in _replayed(store, lessons):
        if repository_id in (None, session.repository_id):
            occasions[lesson_id].append((seen, was_told))
    rows = []
    for lesson in lessons:
        if own := occasions[lesson.id]:
            warned = [seen for seen, was_told in own if was_told]
            cost = total(one.cost_usd for seen in warned for one in seen) if warned else 0.0
            alarms = len(false_alarms(store, lesson.id))
            rows.append(LessonBacktest(lesson.id, lesson.text, len(own), len(warned), alarms, cost))
    rows.sort(key=lambda row: (-row.preventable, -row.mistakes, row.id))
    return Backtest(
        sum(row.mistakes for row in rows),
        sum(row.preventable for row in rows),
        sum(row.false_alarms for row in rows),
        total(row.preventable_cost_usd for row in rows if row.preventable) if any(r.preventable for r in rows) else 0.0,
        rows,
    )


def as_text(result: Backtest) -> str:
    if not result.lessons:
        return "There are no lessons to replay. Run `ax ingest`."
    headers = ("id", "mistakes", "preventable", "false alarms", "cost", "lesson")
    rows = [
        (row.id, row.mistakes, row.preventable, row.false_alarms, dollars(row.preventable_cost_usd), row.text)
        for row in result.lessons
    ]
    cost = f"; those cost {dollars(result.preventable_cost_usd)}" if result.preventable_cost_usd else ""
    summary = (
        f"Of {counted(result.mistakes, 'mistake')}, {result.preventable} came after ax would have warned of them at "
        f"the start of the session{cost}. Guards would have denied "
        f"{counted(result.false_alarms, 'working call')}."
    )
    return lines(output.table(headers, rows, shrink=("lesson",)), "", wrapped(summary), wrapped(result.note))
