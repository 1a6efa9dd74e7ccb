"""The work in progress, by thread."""

import shlex
from dataclasses import dataclass, replace

from axctl.base.errors import NotFoundError
from axctl.base.period import last_days
from axctl.memory.handoff import cards, threads
from axctl.memory.handoff.card_writing import agent_name
from axctl.memory.handoff.handoff import Handoff, of_branch, of_session, written_plainly
from axctl.sessions.trunks import trunks_of
from axctl.store.database import Store
from axctl.store.scope import SESSION_CHOSEN, Scope, during
from axctl.store.short_ids import short_id

_ACTIVE = f"""
    SELECT session.id, session.repository_id, repository.name, own_stretch.branch, own_stretch.ended_at,
        own_stretch.started_at
    FROM own_stretch JOIN session ON session.id = session_id
    LEFT JOIN repository ON repository.id = session.repository_id
    WHERE {SESSION_CHOSEN} AND {during("own_stretch.started_at", "own_stretch.ended_at")} AND assistant_turns > 0
    ORDER BY own_stretch.ended_at DESC"""


@dataclass(frozen=True)
class ThreadRow:
    repository_id: str | None
    project: str | None
    # None for work on a long-lived branch.
    branch: str | None
    title: str
    # Oldest first.
    sessions: list[str]
    agents: list[str]
    active_at: str | None
    command: str


@dataclass(frozen=True)
class Threads:
    threads: list[ThreadRow]
    total_count: int


def in_progress(store: Store, scope: Scope, limit: int = 30) -> Threads:
    """Latest first: each branch that is not merged, and each project's last session on a long-lived one."""
    scope = scope if scope.period else replace(scope, period=last_days(cards.ACTIVE_DAYS))
    closed, trunks = cards.closed_branches(), {}
    latest: dict[tuple[str | None, str | None], tuple[str, str | None, str | None]] = {}
    for session_id, repository_id, project, branch, ended_at, started_at in store.rows(_ACTIVE, scope.parameters):
        if repository_id not in trunks:
            trunks[repository_id] = trunks_of(store, repository_id)
        topic = None if branch in trunks[repository_id] else branch
        if not topic or (started_at or "") > closed.get(repository_id, {}).get(topic, ""):
            latest.setdefault((repository_id, topic), (session_id, project, ended_at))
    rows = [_row(store, place, branch, *found) for (place, branch), found in list(latest.items())[:limit]]
    return Threads(rows, len(latest))


def _row(
    store: Store, repository_id: str | None, branch: str | None, session_id: str, project: str | None, ts: str | None
) -> ThreadRow:
    sessions = list(of_branch(store, repository_id, branch).spans) if branch else threads.lineage(store, session_id)
    about = [store.rows("SELECT source, label FROM session WHERE id = ?", (one,))[0] for one in sessions]
    agents = list(dict.fromkeys(agent_name(source) for source, _ in about))
    title = next((label for _, label in about if label), session_id)
    command = command_for(store, branch, session_id)
    return ThreadRow(repository_id, project, branch, title, sessions, agents, ts, command)


def command_for(store: Store, branch: str | None, session_id: str) -> str:
    return shlex.join(["ax", "handoff", f"--branch={branch}" if branch else short_id(store, session_id)])


def handoff_of(store: Store, repository_id: str | None, branch: str | None, session_id: str | None) -> Handoff:
    """Of a row, wherever the face that lists it was started. With nothing named, of the latest session."""
    session_id = session_id or store.value("SELECT session_id FROM stretch ORDER BY ended_at DESC LIMIT 1")
    if not session_id:
        raise NotFoundError("No session has been read, so there is nothing to hand over")
    return written_plainly(store, of_branch(store, repository_id, branch) if branch else of_session(store, session_id))
