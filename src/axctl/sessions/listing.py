"""Which sessions were there?"""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace

from axctl.base.errors import RefusedError
from axctl.base.steps import NextStep
from axctl.store.database import Parameters, Store
from axctl.store.lookup import project_repositories, repository_here

_SHORT_ID = 8
_LEAST_SAVING = 4
# As in `agent-` and `ses_`, which tell no sessions apart.
_KIND_OF_ID = re.compile(r"[a-z]{2,7}[-_]")
_RESUME = {"claude": "claude --resume", "codex": "codex resume"}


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
_FILTER = """
    (:source IS NULL OR source = :source)
    AND (:repositories IS NULL OR repository_id IN (SELECT value FROM json_each(:repositories)))
    AND (:after IS NULL OR ended_at >= :after) AND (:before IS NULL OR started_at <= :before)"""


def list_sessions(
    store: Store,
    *,
    repository_ids: list[str] | None = None,
    source: str | None = None,
    after: str | None = None,
    before: str | None = None,
    include_subagents: bool = False,
    limit: int = 50,
    offset: int = 0,
) -> Sessions:
    """Sessions whose span overlaps the window, newest first."""
    repositories = None if repository_ids is None else json.dumps(repository_ids)
    filters = {"source": source, "repositories": repositories, "after": after, "before": before}
    rows = session_rows(
        store,
        f"""{_FILTER} AND (:subagents OR relation IS NOT 'subagent')
        ORDER BY started_at DESC, session.id LIMIT :limit OFFSET :offset""",
        filters | {"subagents": include_subagents, "limit": limit, "offset": offset},
    )
    sql = f"SELECT count(*), count(*) FILTER (WHERE relation = 'subagent') FROM session WHERE {_FILTER}"
    [(count, subagents)] = store.rows(sql, filters)
    hidden = 0 if include_subagents else subagents
    return Sessions(rows, count - hidden, hidden, first_steps(rows))


def session_rows(store: Store, condition: str, parameters: Parameters) -> list[SessionRow]:
    """`condition` comes from code, and may go on to order and limit the rows."""
    rows = store.all(SessionRow, f"{SELECT_SESSIONS} WHERE {condition}", parameters)
    short = short_ids(store, (row.id for row in rows))
    return [replace(row, short_id=short[row.id]) for row in rows]


def first_steps(rows: list[SessionRow]) -> list[NextStep]:
    return [step for row in rows[:1] for step in (open_step(row.id), *resume_steps(row))]


def chosen_repositories(store: Store, project: str | None, *, here: bool = False) -> list[str] | None:
    """What `--project` or `--here` selects; None for every repository."""
    if project and here:
        raise RefusedError("Give --project or --here, not both")
    return project_repositories(store, project) if project else [repository_here(store)] if here else None


def known_source(source: str | None) -> str | None:
    from axctl.harnesses import HARNESSES

    if source is not None and source not in HARNESSES:
        raise RefusedError(f"Unknown source {source}. The sources are: {', '.join(HARNESSES)}")
    return source


def with_subagents(store: Store, session_ids: list[str]) -> list[str]:
    """These sessions, then their subagents at any depth."""
    return store.column(
        """WITH RECURSIVE family (id) AS (
            SELECT value FROM json_each(?)
            UNION SELECT session.id FROM session JOIN family ON parent_id = family.id WHERE relation = 'subagent')
        SELECT id FROM family""",
        (json.dumps(session_ids),),
    )


def short_ids(store: Store, session_ids: Iterable[str]) -> dict[str, str]:
    """For each id, a short prefix that no other session has."""
    sql = """SELECT (SELECT max(id) FROM session WHERE id < ?1), (SELECT min(id) FROM session WHERE id > ?1)"""
    short = {}
    for session_id in set(session_ids):
        [neighbours] = store.rows(sql, (session_id,))
        shortest = _SHORT_ID + (kind.end() if (kind := _KIND_OF_ID.match(session_id)) else 0)
        prefixes = (session_id[:length] for length in range(shortest, len(session_id) - _LEAST_SAVING))
        unique = (text for text in prefixes if not any(other and other.startswith(text) for other in neighbours))
        short[session_id] = next(unique, session_id)
    return short


def open_step(session_id: str, description: str = "Open the session") -> NextStep:
    return NextStep(description, f"ax sessions show {shlex.quote(session_id)}")


def resume_steps(session: SessionRow) -> list[NextStep]:
    command = None if session.relation == "subagent" else _RESUME.get(session.source)
    return [NextStep("Resume it", f"{command} {shlex.quote(session.id)}")] if command else []
