"""A session's conversation, in one shape for every harness."""

import re
from dataclasses import dataclass

from axctl.base import clock
from axctl.base.patterns import lazy_pattern
from axctl.store.database import Store


@dataclass(frozen=True)
class CallRow:
    name: str
    # The command, or else the file or pattern.
    subject: str | None
    status: str
    is_failure: bool


@dataclass(frozen=True)
class TurnRow:
    id: str
    seq: int
    ts: str | None
    role: str
    kind: str
    intent: str
    text: str
    gap_seconds: float | None
    tokens: int | None
    cost_usd: float | None
    has_error: bool
    calls: list[CallRow]


_CAVEAT = "Caveat: The messages below were generated"
_ELEMENT = lazy_pattern(r"(?s)<([a-z][\w-]{2,40})(?: [^<>\n]{0,200})?>(.*?)(?:</\1>\s*|\Z)")
_BOOKKEEPING = ("-id", "_id", "-caveat", "command-message", "output-file", "usage")
_TURNS = "SELECT id, seq, ts, role, kind, intent, text FROM turn WHERE session_id = ? ORDER BY seq"
_CALLS = """
    SELECT turn_seq, name, coalesce(command, target), status, is_failure FROM tool_call
    WHERE session_id = ? ORDER BY seq"""
_USAGE = """
    SELECT turn_seq, sum(input_tokens + output_tokens + cache_read_tokens + cache_write_5m_tokens
        + cache_write_1h_tokens), sum(cost_usd)
    FROM usage_cost WHERE session_id = ? GROUP BY turn_seq"""


def in_plain_words(text: str) -> str:
    """A message that a harness wrote, without its outer tags and what only the model needs. It may come out empty."""
    if text.startswith(_CAVEAT):
        return ""
    return _ELEMENT.sub(_unwrapped, text).strip() if text.startswith("<") else text


def _unwrapped(element: re.Match[str]) -> str:
    name, content = element[1], element[2].strip()
    if not content or name.endswith(_BOOKKEEPING):
        return ""
    if name == "status":
        return f"{content.capitalize()}: "
    return (in_plain_words(content) if name.endswith("notification") else content) + "\n"


def session_turns(store: Store, session_id: str) -> list[TurnRow]:
    key = (session_id,)
    calls: dict[int, list[CallRow]] = {}
    for seq, name, subject, status, is_failure in store.rows(_CALLS, key):
        calls.setdefault(seq, []).append(CallRow(name, subject, status, bool(is_failure)))
    usage = {seq: (tokens, cost) for seq, tokens, cost in store.rows(_USAGE, key)}
    turns: list[TurnRow] = []
    previous: str | None = None
    for id, seq, ts, role, kind, intent, text in store.rows(_TURNS, key):
        gap = clock.seconds_between(previous, ts) if previous and ts else None
        own = calls.get(seq, [])
        has_error = any(call.is_failure for call in own)
        turns.append(TurnRow(id, seq, ts, role, kind, intent, text, gap, *usage.get(seq, (None, None)), has_error, own))
        previous = ts or previous
    return turns
