"""Applying today's rules of reading to stored rows, which may be all that is left of a session."""

from copy import copy

from msgspec.structs import replace

from axctl.base.records import Facts, Turn
from axctl.harnesses import source
from axctl.harnesses.reading import speech
from axctl.harnesses.reading.recorder import Recorder
from axctl.store import evidence, search_index
from axctl.store.database import Store

# Raise it with a rule in `speech`, or in a source's `mend`, that stored rows can answer.
VERSION = 3
_SESSIONS_PER_TRANSACTION = 50


def mend_outdated(store: Store) -> None:
    """Rows that were just read follow today's rules, so a new store needs nothing."""
    version = store.value("SELECT version FROM stage_mark WHERE stage = 'mending'")
    if version == VERSION:
        return
    outdated = [] if version is None else store.column("SELECT id FROM session")
    for start in range(0, len(outdated), _SESSIONS_PER_TRANSACTION):
        with store.transaction():
            for session_id in outdated[start : start + _SESSIONS_PER_TRANSACTION]:
                _mend(store, evidence.load(store, session_id, "turns", "calls", "files"))
            search_index.index_pending(store)
    store.run("INSERT OR REPLACE INTO stage_mark VALUES ('mending', ?, 0)", (VERSION,))


def _mend(store: Store, stored: Facts) -> None:
    _mend_calls(store, stored)
    recorder = Recorder.of(stored.session)
    for turn in stored.turns.values():
        _read_again(recorder, turn)
    for kind in ("turns", "plans"):
        evidence.write_rows(store, recorder.facts, kind)
    store.run("UPDATE session SET is_settled = 0 WHERE id = ?", (stored.session.id,))
    # From the last, so that the numbers of those still to come stay as they were loaded.
    for call in sorted(stored.calls.values(), key=lambda call: (call.turn_seq, call.seq), reverse=True):
        turn_id = recorder.id_of("turn", call.id)
        if turn_id not in stored.turns and (words := speech.words_in_result(call, call.output)):
            said = Turn(turn_id, call.ended_at or call.ts, call.turn_seq + 1, "user", "human", words)
            said.intent, said.replies_to = "organic_task", call.id
            _insert(store, Facts(stored.session, turns={turn_id: said}), said.seq)


def _mend_calls(store: Store, stored: Facts) -> None:
    if not (mend := source(stored.session.source).mend):
        return
    before = {kind: {key: copy(row) for key, row in getattr(stored, kind).items()} for kind in ("calls", "files")}
    mend(stored)
    for kind, rows in before.items():
        changed = {key: row for key, row in getattr(stored, kind).items() if row != rows[key]}
        evidence.write_rows(store, replace(Facts(stored.session), **{kind: changed}), kind)


def _read_again(recorder: Recorder, turn: Turn) -> None:
    if turn.kind not in ("human", "subagent_task", "control", "wrapper_instruction") or turn.replies_to:
        return
    kind, words = speech.spoken(turn.text)
    if plan := speech.approved_plan(words):
        recorder.ts, recorder.turn_seq = turn.ts, turn.seq
        recorder.plan(turn.id, [], plan)
    if turn.kind == "wrapper_instruction" or (turn.kind == "control" and not speech.command_name(turn.text)):
        return
    kind = recorder.prompt_kind if kind == "human" else kind
    if (kind, words) != (turn.kind, turn.text):
        turn.intent = turn.intent if kind == turn.kind else "organic_task" if kind == "human" else kind
        turn.kind, turn.text, turn.role = kind, words, "system" if kind == "system_context" else "user"
        recorder.facts.turns[turn.id] = turn


def _insert(store: Store, facts: Facts, seq: int) -> None:
    """Write a turn in the middle of a session, and move what follows it along."""
    numbered = [("turn_row", "seq")] + [
        (table, field) for table, record in evidence.KINDS.values() for field in evidence.turn_fields(record)
    ]
    for table, field in numbered:
        sql = f"UPDATE {table} SET {field} = {field} + 1 WHERE session_id = ? AND {field} >= ?"
        store.run(sql, (facts.session.id, seq))
    evidence.write_rows(store, facts, "turns")
