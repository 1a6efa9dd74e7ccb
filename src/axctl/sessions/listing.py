"""Which sessions were there?"""

import json
import shlex
from dataclasses import dataclass, replace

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
    short_id: str | None = None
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


SELECT_SESSIONS = """
    SELECT session.id, source, parent_id, relation, repository.name AS project, repository_id, cwd, branch, model,
        started_at, ended_at, turns, tool_calls, failed_tool_calls, compactions,
        coalesce(label, title, description) AS summary
    FROM session LEFT JOIN repository ON repository.id = repository_id"""


def list_sessions(
    store: Store,
    scope: Scope = EVERYTHING,
    *,
    include_subagents: bool = False,
    limit: int = 50,
    offset: int = 0,
) -> Sessions:
    """Sessions whose span overlaps the window, newest first."""
    rows = session_rows(
        store,
        f"""{SESSION_IN_SCOPE} AND (:subagents OR is_top_level)
        ORDER BY started_at DESC, session.id LIMIT :limit OFFSET :offset""",
        scope.parameters | {"subagents": include_subagents, "limit": limit, "offset": offset},
    )
    sql = f"SELECT count(*), count(*) FILTER (WHERE NOT is_top_level) FROM session WHERE {SESSION_IN_SCOPE}"
    [(count, subagents)] = store.rows(sql, scope.parameters)
    hidden = 0 if include_subagents else subagents
    return Sessions(rows, count - hidden, hidden, first_steps(rows))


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
    command = None if session.relation == "subagent" else harness(session.source).resume
    return [NextStep("Resume it", f"{command} {shlex.quote(session.id)}")] if command else []
