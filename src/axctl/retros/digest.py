"""A session as a model reads it: redacted, and cut to a budget that keeps failures and their fixes."""

from dataclasses import dataclass
from enum import IntEnum

from axctl.base.redaction import redact
from axctl.base.text import head_and_tail, printable
from axctl.store.database import Store

_GAP = "[…]"


class _Worth(IntEnum):
    """What is kept first."""

    TASK = 0
    FIX_PAIR = 1
    FAILURE = 2
    USER = 3
    REPEATED_FAILURE = 4
    ROUTINE = 5


@dataclass(frozen=True)
class _Entry:
    position: tuple[int, int]
    worth: _Worth
    text: str
    call: tuple[int, str] | None = None


@dataclass(frozen=True)
class Digest:
    text: str
    # The id of each call shown, by the number that it has in the text.
    calls: dict[int, str]


def digest(store: Store, session_id: str, budget: int) -> Digest:
    """At most `budget` characters. Among entries of equal worth the later ones stay, since they hold the outcome."""
    longest = min(600, budget // 10)
    entries = sorted([*_turns(store, session_id, longest), *_calls(store, session_id, longest)], key=_position)
    kept, room = set(), budget - len(_GAP)
    for index in sorted(range(len(entries)), key=lambda index: (entries[index].worth, -index)):
        if (cost := len(entries[index].text) + len(_GAP) + 2) <= room:
            kept.add(index)
            room -= cost
    lines = [
        entry.text if index in kept else _GAP
        for index, entry in enumerate(entries)
        if index in kept or index - 1 in kept or index == 0
    ]
    return Digest("\n".join(lines), dict(filter(None, (entries[index].call for index in sorted(kept)))))


def _position(entry: _Entry) -> tuple[int, int]:
    return entry.position


def _cut(text: str, limit: int) -> str:
    """Further lines are indented, so that no text can pose as an entry."""
    return head_and_tail(redact(printable(text)).strip(), limit).replace("\n", "\n  ")


def _turns(store: Store, session_id: str, longest: int) -> list[_Entry]:
    sql = """
        SELECT seq, role, text FROM turn
        WHERE session_id = ? AND kind IN ('human', 'subagent_task', 'assistant') AND text != '' ORDER BY seq
    """
    rows = store.rows(sql, (session_id,))
    entries = []
    for index, (seq, role, text) in enumerate(rows):
        is_end = index in (0, len(rows) - 1)
        worth = _Worth.TASK if is_end else _Worth.USER if role == "user" else _Worth.ROUTINE
        entries.append(_Entry((seq, -1), worth, f"{role}: {_cut(text, longest)}"))
    return entries


def _calls(store: Store, session_id: str, longest: int) -> list[_Entry]:
    pairs = "SELECT call_id, fix_call_id FROM mistake WHERE session_id = ? AND fix_call_id NOT NULL"
    paired = {call_id for pair in store.rows(pairs, (session_id,)) for call_id in pair}
    sql = """
        SELECT id, turn_seq, name, coalesce(command, target, input), status, signature, output
        FROM tool_call WHERE session_id = ? ORDER BY seq
    """
    entries, failing, seen = [], set(), set()
    for number, (call_id, turn, name, action, status, signature, output) in enumerate(
        store.rows(sql, (session_id,)), 1
    ):
        text, worth = f"call {number} {name} ({status}): {_cut(action, longest // 2)}", _Worth.ROUTINE
        if signature or status in ("error", "blocked"):
            text += f"\n  -> {_cut(output, longest)}"
            worth = _Worth.REPEATED_FAILURE if (name, signature) in seen else _Worth.FAILURE
            seen.add((name, signature))
            failing.add(action)
        elif action in failing:
            worth = _Worth.FAILURE
            failing.remove(action)
        entries.append(_Entry((turn, number), _Worth.FIX_PAIR if call_id in paired else worth, text, (number, call_id)))
    return entries
