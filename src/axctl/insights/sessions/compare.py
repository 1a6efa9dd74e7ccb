"""Which of these sessions went best?"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base import clock
from axctl.base.errors import NotFoundError
from axctl.base.steps import NextStep
from axctl.costs.summary import Spend, session_spend
from axctl.insights.commits_made import commits_made
from axctl.sessions.listing import SessionRow, open_step, session_rows, with_subagents
from axctl.sessions.turns import session_turns
from axctl.store import lookup as common
from axctl.store.database import Store

_COUNTS = """
    SELECT sum(tool_calls) AS tool_calls, sum(tool_errors) AS tool_errors, sum(corrections) AS corrections,
        sum(interruptions) AS interruptions
    FROM session WHERE id IN (SELECT value FROM json_each(?))"""


@dataclass(frozen=True)
class TurnFigures:
    seq: int
    role: str
    gap_seconds: float | None
    tokens: int | None
    cost_usd: float | None
    has_error: bool


@dataclass(frozen=True)
class Compared:
    """All but its turns and its length include subagents, so that delegating looks neither cheap nor clean."""

    id: str
    short_id: str | None
    summary: str | None
    started_at: str | None
    source: str
    model: str | None
    duration_seconds: float | None
    turns: int
    tool_calls: int
    tokens: int | None
    cost_usd: float | None
    spend: Spend | None
    tool_errors: int
    corrections: int
    interruptions: int
    commits: int
    noise: int
    per_turn: list[TurnFigures] | None


@dataclass(frozen=True)
class Comparison:
    sessions: list[Compared]
    # A session id for each of fastest, cheapest, fewest_tokens and cleanest; None when there is no clear winner.
    winners: dict[str, str | None]
    not_found: list[str]
    next: list[NextStep]


def _duration(store: Store, row: SessionRow) -> float | None:
    """None where the harness keeps no times, and the session's own come from its file."""
    is_timed = store.value("SELECT count(DISTINCT ts) > 1 FROM turn WHERE session_id = ?", (row.id,))
    return clock.seconds_between(row.started_at, row.ended_at) if is_timed and row.started_at and row.ended_at else None


def _has_results(store: Store, session_id: str) -> bool:
    """Some transcripts hold calls without their results, and so can show no error."""
    sql = "SELECT coalesce(max(status != 'unknown'), 1) FROM tool_call WHERE session_id = ?"
    return bool(store.value(sql, (session_id,)))


def _compared(store: Store, session_id: str, *, with_turns: bool) -> Compared:
    [row] = session_rows(store, "session.id = ?", (session_id,))
    family = with_subagents(store, [session_id])
    [noise], spend = store.dicts(_COUNTS, (json.dumps(family),)), session_spend(store, family)
    calls = noise.pop("tool_calls")
    turns = session_turns(store, session_id) if with_turns else []
    figures = [TurnFigures(t.seq, t.role, t.gap_seconds, t.tokens, t.cost_usd, t.has_error) for t in turns]
    return Compared(
        id=row.id,
        short_id=row.short_id,
        summary=row.summary,
        started_at=row.started_at,
        source=row.source,
        model=row.model,
        duration_seconds=_duration(store, row),
        turns=row.turns,
        tool_calls=calls,
        tokens=spend.total_tokens if spend else None,
        cost_usd=spend.cost_usd if spend else None,
        spend=spend,
        commits=len(commits_made(store, family)),
        noise=sum(noise.values()),
        per_turn=figures if with_turns else None,
        **noise,
    )


def _lowest(values: dict[str, float | None]) -> str | None:
    known = sorted((value, session_id) for session_id, value in values.items() if value is not None)
    return known[0][1] if len(known) == len(values) and known[0][0] < known[1][0] else None


def compare_sessions(store: Store, prefixes: Sequence[str], *, with_turns: bool = False) -> Comparison:
    found, missing = {}, []
    for prefix in prefixes:
        try:
            session_id = common.session_id(store, prefix)
        except NotFoundError:
            missing.append(prefix)
        else:
            found[session_id] = _compared(store, session_id, with_turns=with_turns)
    if len(found) < 2:
        unknown = f"; no session has an id that starts with {' or '.join(missing)}" if missing else ""
        raise NotFoundError(f"Two different sessions are needed to compare{unknown}")
    winners = {
        "fastest": _lowest({id: one.duration_seconds for id, one in found.items()}),
        "cheapest": _lowest(
            {id: one.cost_usd if one.spend and one.spend.pricing == "priced" else None for id, one in found.items()}
        ),
        "fewest_tokens": _lowest({id: one.tokens for id, one in found.items()}),
        "cleanest": _lowest({id: one.noise if _has_results(store, id) else None for id, one in found.items()}),
    }
    return Comparison(list(found.values()), winners, missing, [open_step(id) for id in list(found)[:4]])
