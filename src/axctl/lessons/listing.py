"""What keeps failing, and what fixed it."""

import json
from dataclasses import dataclass

from axctl.base.steps import NextStep, step
from axctl.briefing import triggers
from axctl.store.database import Store
from axctl.store.lookup import by_prefix


@dataclass(frozen=True)
class Lesson:
    id: str
    kind: str
    scope: str
    # local, or team for one that only teammates' sessions taught.
    origin: str
    project: str | None
    harness: str | None
    text: str
    mistake: str
    fix: str | None
    error: str
    # Why the fix is delivered only once accepted.
    warning: str | None
    sessions: int
    occurrences: int
    cost_calls: int
    cost_seconds: float | None
    cost_usd: float | None
    first_seen: str | None
    last_seen: str | None
    retired_reason: str | None
    blame_path: str | None
    blame_line: int | None
    blame_text: str | None
    proposal_id: str | None
    proposal_status: str | None


@dataclass(frozen=True)
class Lessons:
    lessons: list[Lesson]
    total_count: int
    next: list[NextStep]


@dataclass(frozen=True)
class Evidence:
    session_id: str
    source: str
    ts: str | None
    turn_seq: int
    mistake: str
    error: str
    hidden: bool
    fix: str | None
    cost_usd: float | None


@dataclass(frozen=True)
class Delivery:
    session_id: str
    ts: str
    route: str


@dataclass(frozen=True)
class LessonDetail:
    lesson: Lesson
    evidence: list[Evidence]
    deliveries: list[Delivery]
    next: list[NextStep]


_LESSONS = """
    SELECT lesson.id, kind, lesson.scope, lesson.origin,
        iif(lesson.scope = 'repository', repository.name, NULL) AS project, harness,
        lesson.text, mistake, fix, error, risk AS warning, lesson.sessions, occurrences, cost_calls,
        round(cost_seconds, 1) AS cost_seconds, round(cost_usd, 4) AS cost_usd, lesson.first_seen, lesson.last_seen,
        coalesce(retired_reason, iif(proposal.status = 'rejected', 'rejected by the user', NULL)) AS retired_reason,
        blame_path, blame_line, blame_text, proposal.id AS proposal_id, proposal.status AS proposal_status
    FROM lesson
    LEFT JOIN repository ON repository.id = lesson.repository_id
    LEFT JOIN proposal ON proposal.id = (
        SELECT id FROM proposal WHERE trigger = 'lesson:' || lesson.id
        ORDER BY status = 'superseded', status = 'rejected', status != 'open', id LIMIT 1)
    WHERE (:repository IS NULL OR lesson.scope != 'repository' OR lesson.repository_id = :repository)
        AND (:id IS NULL OR lesson.id = :id)
    ORDER BY lesson.sessions DESC, lesson.last_seen DESC, lesson.id"""
_EVIDENCE = """
    SELECT hit.session_id, source, hit.ts, turn_seq, mistake, error, hidden, fix, cost_usd
    FROM lesson_hit AS hit
    JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
    JOIN session ON session.id = hit.session_id
    WHERE lesson_id = ? ORDER BY hit.ts DESC, mistake_id"""
_ON_TRIAL = """
    SELECT substr(trigger, 8) FROM proposal JOIN experiment ON proposal_id = proposal.id
    WHERE mode = 'trial' AND state = 'applied' AND locked_verdict IS NULL"""


def lessons(
    store: Store,
    *,
    repository_id: str | None = None,
    limit: int = 10,
    error: str | None = None,
    include_retired: bool = False,
    for_agent: bool = False,
) -> Lessons:
    """Most sessions first. `for_agent` leaves out what is on trial, and risky fixes that are not accepted."""
    found = store.all(Lesson, _LESSONS, {"repository": repository_id, "id": None})
    found = [lesson for lesson in found if include_retired or not lesson.retired_reason]
    if for_agent:
        on_trial = store.column(_ON_TRIAL)
        found = [
            one for one in found if one.id not in on_trial and (not one.warning or one.proposal_status == "accepted")
        ]
    if error:
        stored = dict(store.rows("SELECT id, trigger FROM lesson"))
        found = [lesson for lesson in found if _explains(lesson, stored[lesson.id], error)]
    steps = [one for lesson in found[:1] for one in _steps(lesson, is_shown=False)]
    return Lessons(found[:limit], len(found), steps)


def _explains(lesson: Lesson, trigger: str, error: str) -> bool:
    text = error.strip().casefold()
    if lesson.kind == "path":
        return lesson.mistake.casefold() in text
    return text in f"{lesson.error}\n{lesson.mistake}".casefold() or triggers.shows_error(json.loads(trigger), error)


def _steps(lesson: Lesson, *, is_shown: bool) -> list[NextStep]:
    steps = [] if is_shown else [step("See the evidence", "lessons show", lesson.id)]
    if lesson.proposal_id and lesson.proposal_status == "open":
        steps.append(step("Write it into the instructions", "improve accept", lesson.proposal_id))
        steps.append(step("Test whether it helps", "improve accept", lesson.proposal_id, trial=True))
    return steps


def lesson(store: Store, prefix: str) -> LessonDetail:
    lesson_id = by_prefix(store, "lesson", prefix, "lesson")
    [found] = store.all(Lesson, _LESSONS, {"repository": None, "id": lesson_id})
    evidence = [Evidence(hidden=bool(row.pop("hidden")), **row) for row in store.dicts(_EVIDENCE, (lesson_id,))]
    sql = "SELECT session_id, ts, route FROM delivery WHERE item_id = ? ORDER BY ts DESC"
    steps = [step("Open the latest session", "sessions show", hit.session_id) for hit in evidence[:1]]
    return LessonDetail(found, evidence, store.all(Delivery, sql, (lesson_id,)), steps + _steps(found, is_shown=True))
