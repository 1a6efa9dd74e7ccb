"""What a reviewer needs: the sessions with no authored retro, and a snapshot of the whole loop."""

import os
from dataclasses import dataclass
from typing import Any

from axctl.base import clock, paths
from axctl.base.period import Period
from axctl.base.steps import NextStep, step
from axctl.briefing import journal
from axctl.briefing.notes import RETRO_FIELDS
from axctl.improve import exposure, targets, verdicts
from axctl.improve import listing as improve
from axctl.retros import table as retros
from axctl.retros.listing import list_retros
from axctl.store.database import Store
from axctl.store.scope import (
    Scope,
    during,
)

_LISTED = 20
_PROMPTS = (
    "Settle old experiments first: lock or extend each unlocked one, starting with the oldest.",
    "Look for failures that recur and that no proposal covers.",
    "Compare the failures with the installed skills: is one missing, or there but never used?",
    "Compare the corrections with the instruction files: is a rule missing, or there but not followed?",
    "Decide each open proposal with the user: accept, reject or wait.",
    "Draft what is missing, and register it with `ax retro plan` once the user agrees.",
)
_SESSIONS = f"""
    SELECT session.id AS session_id, source, repository.name AS project, model, turns,
        (SELECT count(*) FROM friction WHERE session_id = session.id) AS friction,
        {exposure.HAS_ENDED} AS has_ended, started_at, ended_at AS last_activity, path AS transcript
    FROM session LEFT JOIN repository ON repository.id = repository_id"""
_PENDING = f"""{_SESSIONS}
    WHERE tool_calls > 0 AND {during("ended_at")} AND (:subagents OR is_top_level)
        AND agent_type IS NOT 'retro-reviewer' AND NOT {exposure.IS_STARTED_BY_AX}
    ORDER BY friction DESC, ended_at DESC, session.id"""
_TOOL_FAILURES = f"""
    SELECT coalesce(command_norm, name) AS tool, count(*) AS total_count, count(DISTINCT session_id) AS session_count
    FROM tool_call WHERE is_failure AND {during()}
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20"""
_SKILLS = "SELECT name, scope, substr(description, 1, 200) AS description FROM skill WHERE status = 'live' ORDER BY 1"
_CORRECTIONS = f"""
    SELECT coalesce(sum(count), 0) AS total, coalesce(max(count), 0) AS max_per_session, count(*) AS session_count
    FROM (SELECT count(*) AS count FROM turn WHERE kind = 'human' AND intent = 'correction' AND {during()}
        GROUP BY session_id)"""
_FRICTION = f"""
    SELECT kind, count(*) AS count, count(DISTINCT session_id) AS session_count FROM friction WHERE {during()}
    GROUP BY 1 ORDER BY 2 DESC, 1"""


@dataclass(frozen=True)
class PendingSession:
    session_id: str
    source: str
    project: str | None
    model: str | None
    turns: int
    friction: int
    # ended, idle, or active for a session that is not finished.
    reason: str
    started_at: str | None
    last_activity: str | None
    transcript: str | None


@dataclass(frozen=True)
class Pending:
    sessions: list[PendingSession]
    total_count: int
    next: list[NextStep]


def _with_reason(row: dict[str, Any], idle_minutes: int) -> PendingSession:
    last = row["last_activity"] or ""
    # The journal has the end of a session before any ingest does.
    has_ended = row.pop("has_ended") or any(
        event["kind"] == "ended" and event["ts"] >= last for event in journal.events(row["session_id"])
    )
    is_idle = last <= verdicts.idle_since(idle_minutes)
    return PendingSession(**row, reason="ended" if has_ended else "idle" if is_idle else "active")


def session_for_review(store: Store, session_id: str) -> PendingSession:
    return _with_reason(store.dicts(f"{_SESSIONS} WHERE session.id = ?", (session_id,))[0], verdicts.IDLE_MINUTES)


def pending(
    store: Store,
    period: Period,
    *,
    idle_minutes: int = verdicts.IDLE_MINUTES,
    limit: int = 20,
    include_subagents: bool = False,
) -> Pending:
    """Finished sessions with no authored retro, most friction first."""
    done = {retro.session_id for retro in retros.all_current(store, authored_only=True)}
    rows = store.dicts(_PENDING, {**period.parameters, "subagents": include_subagents})
    found = [_with_reason(row, idle_minutes) for row in rows if row["session_id"] not in done]
    found = [one for one in found if one.reason != "active"]
    steps = [step("Write a reviewer's brief", "retro brief", session=one.session_id) for one in found[:1]]
    return Pending(found[:limit], len(found), steps)


def _experiment_status(run: improve.Verdict) -> dict[str, object]:
    names = ("experiment_id", "proposal_id", "title", "form", "state", "design", "artifact_path", "baseline_rate")
    latest = run.checkpoints[-1] if run.checkpoints else None
    return {name: getattr(run, name) for name in names} | {
        "days_since_accepted": int(clock.seconds_between(run.accepted_at, clock.now()) // 86400),
        "eligible_sessions": run.sessions,
        "current_rate": run.rate,
        "latest_checkpoint": latest
        and {name: getattr(latest, name) for name in ("kind", "suggestion", "reason", "p", "created_at")},
        "locked_verdict": run.locked_verdict,
    }


def meta(store: Store, directory: str, period: Period, *, limit_retros: int = 50) -> dict[str, object]:
    runs = improve.verdicts(store, limit=2**31).experiments
    root = paths.current_root(directory)
    recent = list_retros(store, Scope(period), limit=2**31).retros
    # Every session has a heuristic retro, and those must not crowd out what someone wrote.
    shown = sorted(recent, key=lambda retro: retro.source == "heuristic")[:limit_retros]
    instruction_files = {
        "user": targets.instruction_files(None),
        "project": targets.instruction_files(root),
    }
    return {
        "generated_at": clock.now(),
        "since_days": period.days,
        "experiment_status": [
            _experiment_status(run) for run in sorted(runs, key=lambda run: (bool(run.locked_verdict), run.accepted_at))
        ],
        "retros": [
            {"id": retro.session_id, "session": retro.session_id}
            | {name: getattr(retro, name) for name in ("source", *RETRO_FIELDS, "created_at")}
            for retro in shown
        ],
        "patterns": {
            "tool_failures": store.dicts(_TOOL_FAILURES, period.parameters),
            "corrections": store.dicts(_CORRECTIONS, period.parameters)[0],
            "friction_kinds": store.dicts(_FRICTION, period.parameters),
        },
        "current_state": {
            "skills": store.dicts(_SKILLS),
            "open_proposals": [
                {name: getattr(one, name) for name in ("id", "form", "title", "frequency", "confidence", "trigger")}
                for one in improve.list_proposals(store, limit=_LISTED).proposals
            ],
            "accepted_experiments": [
                {name: getattr(run, name) for name in ("experiment_id", "proposal_id", "title", "locked_verdict")}
                for run in runs[:_LISTED]
            ],
            "instruction_files": {who: list(filter(os.path.isfile, own)) for who, own in instruction_files.items()},
        },
        "investigation_prompts": _PROMPTS,
    }
