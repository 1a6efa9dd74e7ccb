"""Placing what a cut transcript has gained after what the archive already holds."""

from axctl.base.records import Facts
from axctl.store.database import Store
from axctl.store.evidence import KINDS, turn_fields


def continue_archive(store: Store, facts: Facts) -> None:
    """A parser that starts again counts from one. Known records keep their numbers, and new ones follow the last."""
    session = (facts.session.id,)
    turns = dict(store.rows("SELECT id, seq FROM turn_row WHERE session_id = ?", session))
    latest = last = max(turns.values(), default=0)
    moved = {0: 0}
    for turn in sorted(facts.turns.values(), key=lambda turn: turn.seq):
        last += turn.id not in turns
        moved[turn.seq] = turn.seq = turns.get(turn.id, last)
    for kind, (table, record) in KINDS.items():
        for field in turn_fields(record):
            stored = dict(store.rows(f"SELECT id, {field} FROM {table} WHERE session_id = ?", session))
            for row in getattr(facts, kind).values():
                if (number := getattr(row, field)) is not None:
                    setattr(row, field, stored.get(row.id) or moved.get(number, latest))
    for field, calls in (("seq", list(facts.calls.values())), ("finish_seq", facts.finished_calls())):
        stored = dict(store.rows(f"SELECT id, coalesce({field}, 0) FROM tool_call_row WHERE session_id = ?", session))
        last = max(stored.values(), default=0)
        for call in calls:
            last += not stored.get(call.id)
            setattr(call, field, stored.get(call.id) or last)
