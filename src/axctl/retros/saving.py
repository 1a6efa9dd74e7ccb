"""Storing retros: authored ones once their notes are checked, and heuristic ones for the rest."""

import msgspec

from axctl.base import config
from axctl.base.records import Retro, Session
from axctl.retros import table as retros
from axctl.retros.tally import Tally, heuristic_retro, quoted
from axctl.retros.vetting import Vetting, is_echo, notes_of, vouched
from axctl.store import evidence
from axctl.store.database import Store

_OUTPUTS = "SELECT kind, substr(input, 1, 20), output FROM tool_call_row WHERE session_id = ?"
_COMMANDS = "SELECT DISTINCT command FROM tool_call_row WHERE session_id = ? AND command NOT NULL"
# Once the transcript is gone, the stored outputs are all that a retro's author can have read.
_CUT_TRANSCRIPT = """
    SELECT source, path FROM session WHERE id = ? AND path NOT NULL AND EXISTS (
        SELECT 1 FROM tool_call_row WHERE session_id = session.id AND coalesce(output_length > length(output), true))"""


def stored_session(store: Store, session_id: str) -> Session | None:
    is_known = store.value("SELECT 1 FROM session WHERE id = ?", (session_id,))
    return evidence.load(store, session_id).session if is_known else None


def vetted(store: Store, session_id: str, notes: list[str], *, rereads: bool = True) -> list[str]:
    """Those of an agent's notes that may be told, going by its session's commands and their output."""
    vetting, parameters = Vetting(notes), (session_id,)
    vetting.see(output for *call, output in store.rows(_OUTPUTS, parameters) if not is_echo(*call))
    vetting.see_commands(store.column(_COMMANDS, parameters))
    for harness, path in store.rows(_CUT_TRANSCRIPT, parameters) if rereads else ():
        vetting.see_transcript(harness, session_id, path)
    return vetting.passed()


def save_authored(store: Store, retro: Retro) -> bool:
    """Store a retro from a person or a model, after checking its notes against the session's tool output."""
    return retros.save(store, vouched(retro, vetted(store, retro.session_id, notes_of(retro))))


def heuristic(store: Store, session: Session) -> Retro:
    tally = store.value("SELECT coalesce(tally, '{}') FROM session WHERE id = ?", (session.id,))
    commits = store.value("SELECT count(*) FROM produced WHERE session_id = ? AND confidence != 'low'", (session.id,))
    counts = msgspec.json.decode(tally, type=Tally)
    # Its name says what it was for, also when a plan or an attachment set it off.
    counts.label = quoted(store.value("SELECT label FROM session WHERE id = ?", (session.id,)) or "") or counts.label
    # A session with no believable time has no date. The present would make it the newest.
    return heuristic_retro(session, counts, session.ended_at or "", commits)


def refresh_heuristic(store: Store, session_ids: list[str]) -> int:
    if not session_ids or config.load().retro_mode == "off":
        return 0
    saved = 0
    with store.transaction():
        for session_id in session_ids:
            saved += retros.save(store, heuristic(store, evidence.load(store, session_id).session))
    return saved
