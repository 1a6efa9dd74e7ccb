"""Storing retros: authored ones once their notes are checked, and heuristic ones for the rest."""

import msgspec

from axctl.base import clock, config
from axctl.base.records import Retro, Session
from axctl.retros import blocks
from axctl.retros import table as retros
from axctl.retros.tally import Tally, heuristic_retro
from axctl.store import evidence
from axctl.store.database import Store


def stored_session(store: Store, session_id: str) -> Session | None:
    is_known = store.value("SELECT 1 FROM session WHERE id = ?", (session_id,))
    return evidence.load(store, session_id).session if is_known else None


def save_authored(store: Store, retro: Retro) -> bool:
    """Store a retro from a person or a model, after checking its notes against the session's tool output."""
    outputs = store.column("SELECT output FROM tool_call_row WHERE session_id = ?", (retro.session_id,))
    return retros.save(store, blocks.vouch(retro, outputs))


def heuristic(store: Store, session: Session) -> Retro:
    tally = store.value("SELECT coalesce(tally, '{}') FROM session WHERE id = ?", (session.id,))
    commits = store.value("SELECT count(*) FROM produced WHERE session_id = ? AND confidence != 'low'", (session.id,))
    return heuristic_retro(session, msgspec.json.decode(tally, type=Tally), session.ended_at or clock.now(), commits)


def refresh_heuristic(store: Store, session_ids: list[str]) -> int:
    if not session_ids or config.load().retro_mode == "off":
        return 0
    saved = 0
    with store.transaction():
        for session_id in session_ids:
            saved += retros.save(store, heuristic(store, evidence.load(store, session_id).session))
    return saved
