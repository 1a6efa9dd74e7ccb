"""Running the fold again over stored rows, so that a better rule reaches sessions whose transcripts are gone."""

import json
from collections import Counter
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from axctl.base import redaction
from axctl.base.records import Facts, ToolCall
from axctl.feedback import corrections
from axctl.ingest import fold_version
from axctl.sessions import mending
from axctl.store import evidence, search_index
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context

_SESSIONS_PER_TRANSACTION = 25
_FIELDS = {
    "turns": ("intent", "cue"),
    "calls": ("command_norm", "check_kind", "outcome", "signature", "check_result", "is_failure"),
}
# The rows that only the fold makes.
_ROWS = {"files": "relation != 'edited'", "skills": "evidence = 'read'", "mistakes": "true"}
_UNDERIVED = {field.name: field.default for field in msgspec.structs.fields(ToolCall) if field.name in _FIELDS["calls"]}


def rules() -> str:
    """Changes with any rule that the fold's results depend on."""
    return f"{fold_version.FOLD_VERSION}.{corrections.VERSION}.{mending.VERSION}.{redaction.VERSION}"


def mark_outdated(store: Store, session_ids: list[str]) -> None:
    store.run(f"UPDATE session SET folded_by = '' WHERE id IN {CHANGED}", {"sessions": json.dumps(session_ids)})


def replay_outdated(context: Context) -> int:
    """Each session is marked as it is done, so an interrupted replay goes on where it stopped."""
    store = context.store
    outdated = store.column("SELECT id FROM session WHERE folded_by < ?1 OR folded_by > ?1", (rules(),))
    for start in range(0, len(outdated), _SESSIONS_PER_TRANSACTION):
        with store.transaction():
            for session_id in (chunk := outdated[start : start + _SESSIONS_PER_TRANSACTION]):
                _replay(store, session_id)
            search_index.index_pending(store)
        context.progress(start + len(chunk), len(outdated))
    return len(outdated)


def _folded(stored: Facts) -> tuple[Facts, object]:
    """With the session's tally."""
    from axctl.ingest.fold import Fold

    facts, state = Facts(stored.session), Fold()
    facts.turns = {key: replace(turn, intent="", cue=None) for key, turn in stored.turns.items()}
    facts.calls = {key: replace(call, **_UNDERIVED) for key, call in stored.calls.items()}
    facts.files = {key: use for key, use in stored.files.items() if use.relation == "edited"}
    state.add(facts)
    return facts, state.tally


def _replay(store: Store, session_id: str) -> None:
    stored = evidence.load(store, session_id, "turns", "calls", "files")
    facts, tally = _folded(stored)
    for kind, names in _FIELDS.items():
        before, changes = getattr(stored, kind), ", ".join(f"{name} = ?" for name in names)
        changed = [row for row in getattr(facts, kind).values() if row != before[row.id]]
        store.run_many(
            f"UPDATE {evidence.KINDS[kind][0]} SET {changes} WHERE id = ? AND session_id = ?",
            [(*(getattr(row, name) for name in names), row.id, session_id) for row in changed],
        )
    for kind, is_derived in _ROWS.items():
        store.run(f"DELETE FROM {evidence.KINDS[kind][0]} WHERE session_id = ? AND {is_derived}", (session_id,))
        evidence.write_rows(store, facts, kind)
    sql = "UPDATE session SET tally = ?, folded_by = ?, is_settled = 0 WHERE id = ?"
    store.run(sql, (msgspec.json.encode(tally).decode(), rules(), session_id))


def intent_changes(store: Store, session_ids: Iterable[str]) -> Counter[tuple[str, str]]:
    """How many turns a replay would take from one intent to another, or leave as they are."""
    transitions: Counter[tuple[str, str]] = Counter()
    for session_id in session_ids:
        stored = evidence.load(store, session_id, "turns")
        transitions.update((stored.turns[key].intent, turn.intent) for key, turn in _folded(stored)[0].turns.items())
    return transitions
