"""Small digests of recent evidence, for scripts and scheduled jobs."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial

from axctl.base import clock
from axctl.base.safety import risk
from axctl.base.text import counted, one_line
from axctl.improve import exposure
from axctl.improve import listing as improve
from axctl.improve.proposals import Cited
from axctl.improve.verdicts import BASELINE_SESSIONS
from axctl.lessons import policy
from axctl.shell.commands import check_kind_of, check_segments
from axctl.store.database import Store

_SHOWN = 5
_WEEK_DAYS = 7
_REPEATS = 3
_LONGEST_COMMAND = 100
_WHOLE_PROJECT = (".", "./...", "...")
# A run with any other flag may leave tests out, or run none.
_PLAIN_FLAGS = ("-m", "-q", "-v", "--quiet", "--verbose", "--all", "--workspace", "--run")
_PASSED_CHECKS = """
    SELECT DISTINCT root_id, command FROM session JOIN tool_call ON session_id = session.id
    WHERE repository_id = ? AND check_kind NOT NULL AND status = 'ok' AND NOT is_failure
    ORDER BY started_at DESC LIMIT 200"""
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
    evidence: list[Cited]
    baseline: Baseline | None


@dataclass(frozen=True)
class GuidanceNext:
    guidance: list[Guidance]


def session_summary(store: Store) -> SessionSummaries:
    return SessionSummaries(store.all(SessionSummary, _LATEST, (_SHOWN,)))


def _checks_everything(words: list[str]) -> bool:
    """Not one file, one folder, one named test or one part such as `test:unit`."""
    narrowing = (word for word in words[1:] if word.startswith("-") or any(mark in word for mark in "./:="))
    return all(word in (*_WHOLE_PROJECT, *_PLAIN_FLAGS) for word in narrowing)


def _check_command(store: Store, repository_id: str | None) -> str | None:
    """The check of the whole project that passed in most of its recent sessions, as they typed it. Tests come first."""
    runs: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for root_id, line in store.rows(_PASSED_CHECKS, (repository_id,)):
        for words in (segment.words for segment in check_segments(line)):
            command = shlex.join(words)
            if _checks_everything(words) and len(command) <= _LONGEST_COMMAND and not risk(command):
                runs[check_kind_of(words) == "test", command].add(root_id)
    ranked = sorted(runs, key=lambda run: (not run[0], -len(runs[run]), len(run[1]), run[1]))
    return ranked[0][1] if ranked else None


def weekly(store: Store) -> Weekly:
    since, signals = clock.days_ago(_WEEK_DAYS), []
    tellable = cache(partial(policy.tellable, store))
    for session_id, project, ts, command, count, error, lesson_id, owner in store.rows(_REPEATED, (since, _REPEATS)):
        lesson = tellable(owner).get(lesson_id)
        evidence = f'`{command}` failed {counted(count, "time")}, last with "{one_line(error or "", 120)}".'
        draft = lesson or f"When `{command}` fails twice, read the error and find its cause before running it again."
        signals.append(Signal("repeated_command_failure", session_id, project, ts, count, evidence, draft))
    gaps = store.rows(_UNCHECKED, (since,))
    commands = {owner: _check_command(store, owner) for owner in {row[3] for row in gaps}}
    for session_id, project, ts, owner, edits in gaps:
        evidence = f"No check ran after the last of {counted(edits, 'edit')} to code."
        check = f"`{commands[owner]}`" if commands[owner] else "the project's tests"
        draft = f"After your last edit to code, run {check} and fix what fails before you say that the work is done."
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
