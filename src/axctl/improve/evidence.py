"""Small digests of recent evidence, for scripts and scheduled jobs."""

from dataclasses import dataclass
from functools import cache, partial

from axctl.base import clock
from axctl.base.text import counted, one_line
from axctl.improve import exposure
from axctl.improve import listing as improve
from axctl.improve.model import Evidence
from axctl.improve.verdicts import BASELINE_SESSIONS
from axctl.lessons import policy
from axctl.lessons.kinds import unchecked_edits
from axctl.store.database import Store

_SHOWN = 5
_WEEK_DAYS = 7
_REPEATS = 3
_LATEST = """
    SELECT session.id, repository.name AS project, cwd, started_at, ended_at, tool_calls, failed_tool_calls AS failures
    FROM session LEFT JOIN repository ON repository.id = repository_id
    WHERE session.is_top_level ORDER BY ended_at DESC, session.id LIMIT ?"""
_REPEATED = """
    SELECT session_id, repository.name, max(ts), command_norm, count(*), signature, (
        SELECT lesson_id FROM lesson_hit AS hit
        JOIN tool_call AS failed ON failed.id = ref AND failed.session_id = hit.session_id
        WHERE hit.root_id = session.root_id AND hit.session_id = call.session_id
            AND failed.command_norm = call.command_norm), repository_id
    FROM tool_call AS call JOIN session ON session.id = session_id LEFT JOIN repository ON repository.id = repository_id
    WHERE is_failure AND command_norm NOT NULL
        AND ts >= ?
    GROUP BY session_id, command_norm HAVING count(*) >= ? ORDER BY count(*) DESC, session_id, command_norm"""
_UNCHECKED = """
    SELECT session_id, repository.name, ended_at, repository_id, edits FROM verification_gap
    JOIN session ON session.id = session_id LEFT JOIN repository ON repository.id = repository_id
    WHERE ended_at >= ? AND gap != 'last_check_red' ORDER BY edits DESC, session_id"""
_RECENT = """SELECT id FROM session WHERE is_top_level AND coalesce(repository_id = ?1, ?1 IS NULL)
    ORDER BY started_at DESC, id LIMIT 200"""


@dataclass(frozen=True)
class SessionSummary:
    id: str
    project: str | None
    cwd: str | None
    started_at: str | None
    ended_at: str | None
    tool_calls: int
    failures: int


@dataclass(frozen=True)
class SessionSummaries:
    sessions: list[SessionSummary]


@dataclass(frozen=True)
class Signal:
    kind: str
    session_id: str
    project: str | None
    ts: str | None
    count: int
    evidence: str
    guidance: str


@dataclass(frozen=True)
class Weekly:
    since: str
    signals: list[Signal]


@dataclass(frozen=True)
class Baseline:
    """Of the latest sessions that could have had the problem, how many did."""

    hits: int
    size: int


@dataclass(frozen=True)
class Guidance:
    id: str
    text: str
    scope: str
    project: str | None
    evidence: list[Evidence]
    baseline: Baseline | None


@dataclass(frozen=True)
class GuidanceNext:
    guidance: list[Guidance]


def session_summary(store: Store) -> SessionSummaries:
    return SessionSummaries(store.all(SessionSummary, _LATEST, (_SHOWN,)))


def weekly(store: Store) -> Weekly:
    since, signals = clock.days_ago(_WEEK_DAYS), []
    tellable = cache(partial(policy.tellable, store))
    for session_id, project, ts, command, count, error, lesson_id, owner in store.rows(_REPEATED, (since, _REPEATS)):
        lesson = tellable(owner).get(lesson_id)
        evidence = f'`{command}` failed {counted(count, "time")}, last with "{one_line(error or "", 120)}".'
        draft = lesson or f"When `{command}` fails twice, read the error and find its cause before running it again."
        signals.append(Signal("repeated_command_failure", session_id, project, ts, count, evidence, draft))
    gaps = store.rows(_UNCHECKED, (since,))
    commands = {owner: unchecked_edits.check_command(store, owner) for owner in {row[3] for row in gaps}}
    for session_id, project, ts, owner, edits in gaps:
        evidence = f"No check ran after the last of {counted(edits, 'edit')} to code."
        draft = unchecked_edits.advice(commands[owner])
        signals.append(Signal("missing_verification", session_id, project, ts, edits, evidence, draft))
    return Weekly(since, signals)


def _baseline(store: Store, proposal: improve.ProposalView) -> Baseline | None:
    if not proposal.trigger:
        return None
    recent = store.column(_RECENT, (proposal.repository_id,))
    exposed, occurrences = exposure.observe(store, proposal.trigger, recent)
    latest = [session_id for session_id in recent if session_id in exposed][:BASELINE_SESSIONS]
    return Baseline(sum(session_id in occurrences for session_id in latest), len(latest))


def guidance_next(store: Store) -> GuidanceNext:
    best = improve.recommend(store, forms=("guidance",), limit=_SHOWN, for_agent=True).proposals
    return GuidanceNext(
        [Guidance(one.id, one.text, one.scope, one.project, one.evidence, _baseline(store, one)) for one in best]
    )
