"""Which sessions were there?"""

import json
import os
import shlex
from dataclasses import dataclass, replace
from typing import Literal

from axctl.base.steps import NextStep, step
from axctl.harnesses import harness
from axctl.store.database import Parameters, Store
from axctl.store.scope import (
    EVERYTHING,
    SESSION_IN_SCOPE,
    Scope,
)
from axctl.store.short_ids import short_ids


@dataclass(frozen=True)
class SessionRow:
    id: str
    source: str
    parent_id: str | None
    relation: str | None
    project: str | None
    repository_id: str | None
    cwd: str | None
    branch: str | None
    model: str | None
    started_at: str | None
    ended_at: str | None
    turns: int
    tool_calls: int
    failed_tool_calls: int
    compactions: int
    summary: str | None
    transcript_path: str | None
    short_id: str | None = None
    # With its subagents. Only lists give it.
    cost_usd: float | None = None
    # From `sessions_near`: the confidence with which the session produced the commit.
    produced: str | None = None


@dataclass(frozen=True)
class Sessions:
    sessions: list[SessionRow]
    total_count: int
    hidden_subagents: int
    next: list[NextStep]
    # The window, in words.
    scope: str | None = None
    # Subagents that are listed, and in `total_count`, because their parent is missing.
    orphans: int = 0


SELECT_SESSIONS = """
    SELECT session.id, source, parent_id, relation, repository.name AS project, repository_id, cwd, branch, model,
        started_at, ended_at, turns, tool_calls, failed_tool_calls, compactions,
        coalesce(label, title, description) AS summary, path AS transcript_path
    FROM session LEFT JOIN repository ON repository.id = repository_id"""


Sort = Literal["newest", "cost", "length", "turns", "failures"]
_COST = """(SELECT sum(cost_usd) FROM session AS member CROSS JOIN usage_cost ON session_id = member.id
    WHERE member.id = session.id OR member.root_id = session.id)"""
_ORDERS: dict[Sort, str] = {
    "newest": "started_at",
    "cost": _COST,
    "length": "julianday(ended_at) - julianday(started_at)",
    "turns": "turns",
    "failures": "failed_tool_calls",
}
# A subagent is reached through its parent, so one whose parent is missing is listed itself.
_IS_LISTED = "(is_top_level OR NOT EXISTS (SELECT 1 FROM session AS parent WHERE parent.id = session.parent_id))"


def list_sessions(
    store: Store,
    scope: Scope = EVERYTHING,
    *,
    sort: Sort = "newest",
    include_subagents: bool = False,
    limit: int = 50,
    offset: int = 0,
) -> Sessions:
    """Sessions whose span overlaps the period, the greatest by `sort` first."""
    rows = session_rows(
        store,
        f"""{SESSION_IN_SCOPE} AND (:subagents OR {_IS_LISTED})
        ORDER BY {_ORDERS[sort]} DESC, started_at DESC, session.id LIMIT :limit OFFSET :offset""",
        scope.parameters | {"subagents": include_subagents, "limit": limit, "offset": offset},
    )
    cost = f"SELECT round({_COST}, 8) FROM session WHERE id = ?"
    rows = [replace(row, cost_usd=store.value(cost, (row.id,))) for row in rows]
    sql = f"""SELECT count(*), count(*) FILTER (WHERE NOT {_IS_LISTED}), count(*) FILTER (WHERE is_top_level)
        FROM session WHERE {SESSION_IN_SCOPE}"""
    [(count, subagents, top_level)] = store.rows(sql, scope.parameters)
    hidden = 0 if include_subagents else subagents
    label = scope.period.label if scope.period else None
    return Sessions(rows, count - hidden, hidden, first_steps(rows), label, count - subagents - top_level)


def months_with_sessions(store: Store) -> list[str]:
    """Local months, as 2026-06."""
    return store.column("SELECT DISTINCT strftime('%Y-%m', ended_at, 'localtime') FROM session WHERE ended_at NOT NULL")


def session_rows(store: Store, condition: str, parameters: Parameters) -> list[SessionRow]:
    """`condition` comes from code, and may go on to order and limit the rows."""
    rows = store.all(SessionRow, f"{SELECT_SESSIONS} WHERE {condition}", parameters)
    short = short_ids(store, (row.id for row in rows))
    return [replace(row, short_id=short[row.id]) for row in rows]


def first_steps(rows: list[SessionRow]) -> list[NextStep]:
    return [one for row in rows[:1] for one in (open_step(row.id), *resume_steps(row))]


def with_subagents(store: Store, session_ids: list[str]) -> list[str]:
    """These sessions, then their subagents at any depth."""
    return store.column(
        """WITH RECURSIVE family (id) AS (
            SELECT value FROM json_each(?)
            UNION SELECT session.id FROM session JOIN family ON parent_id = family.id WHERE relation = 'subagent')
        SELECT id FROM family""",
        (json.dumps(session_ids),),
    )


def open_step(session_id: str, description: str = "Open the session") -> NextStep:
    return step(description, "sessions show", session_id)


def resume_steps(session: SessionRow) -> list[NextStep]:
    """Most harnesses find a session only from the folder that it ran in."""
    if session.relation == "subagent" or not (command := harness(session.source).resume):
        return []
    for name, path in (("transcript", session.transcript_path), ("folder", session.cwd)):
        if path and not os.path.exists(path):
            return [step(f"Its {name} is gone, so it cannot be resumed. Hand its work over", "handoff", session.id)]
    entered = f"cd {shlex.quote(session.cwd)} && " if session.cwd else ""
    return [NextStep("Resume it", f"{entered}{command} {shlex.quote(session.id)}")]


def revision_of(store: Store, session_id: str) -> int:
    """It grows when the session or one of its subagents changes."""
    return int(store.value("SELECT max(revision) FROM session WHERE id = ?1 OR root_id = ?1", (session_id,)) or 0)
