"""What happened in one session?"""

from dataclasses import dataclass

from axctl.queries import common
from axctl.queries.common import NextStep
from axctl.queries.sessions import SELECT_SESSIONS, SessionRow, open_step, resume_steps
from axctl.records import Retro
from axctl.store import retros
from axctl.store.database import Store


@dataclass(frozen=True)
class ToolUse:
    name: str
    calls: int
    failures: int


@dataclass(frozen=True)
class TurnRow:
    id: str
    seq: int
    ts: str | None
    role: str
    intent: str
    text: str


@dataclass(frozen=True)
class SessionDetail:
    session: SessionRow
    tools: list[ToolUse]
    files_edited: list[str]
    retro: Retro | None
    subagents: list[SessionRow]
    turns: list[TurnRow] | None
    next: list[NextStep]


_TOOLS = """
    SELECT name, count(*) AS calls, count(*) FILTER (WHERE status IN ('error', 'blocked')) AS failures
    FROM tool_call WHERE session_id = ? GROUP BY name ORDER BY calls DESC, name"""
_FILES = "SELECT DISTINCT coalesce(file, path) FROM file_use WHERE session_id = ? AND relation = 'edited' ORDER BY 1"
_TURNS = "SELECT id, seq, ts, role, intent, text FROM turn WHERE session_id = ? AND text != '' ORDER BY seq"


def show_session(store: Store, prefix: str, *, with_turns: bool = False) -> SessionDetail:
    key = (common.session_id(store, prefix),)
    [session] = store.all(SessionRow, f"{SELECT_SESSIONS} WHERE session.id = ?", key)
    children = f"{SELECT_SESSIONS} WHERE parent_id = ? AND relation = 'subagent' ORDER BY started_at, session.id"
    parent = [open_step(session.parent_id, "Open its parent")] if session.parent_id else []
    return SessionDetail(
        session,
        store.all(ToolUse, _TOOLS, key),
        store.column(_FILES, key),
        retros.current(store, session.id),
        store.all(SessionRow, children, key),
        store.all(TurnRow, _TURNS, key) if with_turns else None,
        parent + resume_steps(session),
    )
