"""The ledgers of stored sessions."""

import json
from collections.abc import Iterable
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

from axctl.base.period import Period
from axctl.costs.call_names import LARGE_RESULT, call_name
from axctl.costs.ledger import BilledRequest, Charge, ledger
from axctl.costs.remembered import per_session
from axctl.costs.summary import BYTES_PER_TOKEN
from axctl.store.database import Store
from axctl.store.scope import during

_ROUNDING = 3
_MOST_BYTES_PER_TOKEN = 8
# A fee for a web search goes with the context.
_REQUESTS = f"""
    SELECT turn_seq, ts, model, {during()},
        input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens,
        cache_read_tokens, cache_write_1h_tokens, output_tokens, ifnull(cost_usd, 0),
        ifnull(cost_usd - output_tokens * ifnull(output_rate, 0), 0), ifnull(cache_read_rate, 0)
    FROM usage_cost WHERE session_id = :session ORDER BY turn_seq, row"""
# The time until a plan is approved or a question is answered is the user's, and so a break.
_CALLS = f"""
    SELECT turn_seq, id, kind, name, command_norm, ifnull(output_length, octet_length(output)) AS length,
        output_length NOT NULL, octet_length(input),
        iif(kind IN ('plan', 'other'), 0, ifnull(duration_ms, 0) / 1e3),
        iif(ifnull(output_length, octet_length(output)) >= {LARGE_RESULT * BYTES_PER_TOKEN}
            OR duration_ms > 3e5, command, NULL)
    FROM tool_call WHERE session_id = ?"""
_READ_FILES = """
    SELECT call_id, coalesce(file, path) FROM file_use WHERE session_id = ? AND relation = 'read_file'
    GROUP BY call_id HAVING count(*) = 1"""
_REPLIES = "SELECT seq, octet_length(text) FROM turn WHERE session_id = ? AND kind = 'assistant'"
_OTHER_TURNS = """
    SELECT seq, 'conversation', CASE WHEN kind IN ('human', 'subagent_task') THEN 'prompts'
        WHEN kind = 'skill_context' THEN 'skills' ELSE 'injected' END, '', octet_length(text)
    FROM turn WHERE session_id = ? AND kind != 'assistant'"""


class Billed(NamedTuple):
    """A session, and what its requests in the period paid for."""

    id: str
    source: str
    relation: str | None
    root_id: str
    repository_id: str | None
    charges: list[Charge]
    beyond: Charge
    # False where the harness kept only a sum of the input, which was then shared evenly.
    has_exact_requests: bool
    # False where output was counted before the replies were finished.
    has_whole_output: bool


def _arrivals(store: Store, session_id: str) -> tuple[list[Charge], dict[int, int]]:
    """What was sent to the model, and the length of what it wrote in each turn."""
    written = dict(store.each(_REPLIES, (session_id,)))
    found = list(starmap(Charge, store.each(_OTHER_TURNS, (session_id,))))
    files = dict(store.each(_READ_FILES, (session_id,)))
    for seq, id, kind, tool, norm, length, is_whole, asked, seconds, command in store.each(_CALLS, (session_id,)):
        source, name = call_name(kind, tool, norm, command, files.get(id))
        found.append(Charge(seq, "tool_output", source, name, length, is_whole, seconds))
        written[seq] = written.get(seq, 0) + asked
    return sorted(found, key=attrgetter("turn_seq")), written


def _are_exact(requests: list[BilledRequest]) -> bool:
    sizes = [request.context for request in requests]
    return len(sizes) == 1 or max(sizes) - min(sizes) > _ROUNDING


def _is_output_whole(requests: list[BilledRequest]) -> bool:
    return sum(request.written - _MOST_BYTES_PER_TOKEN * request.output for request in requests) <= 0


def _merged(charges: list[Charge]) -> list[Charge]:
    """No finding cites a small result, so those of one name become one charge."""
    kept: list[Charge] = []
    small: dict[tuple[str, str], Charge] = {}
    for charge in charges:
        if charge.size >= LARGE_RESULT or charge.part != "tool_output":
            kept.append(charge)
        elif (first := small.setdefault((charge.kind, charge.name), charge)) is not charge:
            first.tokens += charge.tokens
            first.usd += charge.usd
    return [*kept, *small.values()]


def _ledger(store: Store, session_id: str, period: Period) -> tuple[list[Charge], Charge, bool, bool] | None:
    requests = list(starmap(BilledRequest, store.each(_REQUESTS, {"session": session_id, **period.parameters})))
    if not requests:
        return None
    arrivals, written = _arrivals(store, session_id)
    for request in requests:
        request.written = written.get(request.turn_seq, 0)
    compactions = store.column("SELECT turn_seq FROM compaction WHERE session_id = ?", (session_id,))
    charges, beyond = ledger(requests, arrivals, compactions)
    return _merged(charges), beyond, _are_exact(requests), _is_output_whole(requests)


def ledgers(store: Store, session_ids: Iterable[str], period: Period) -> list[Billed]:
    found = per_session(store, _ledger, session_ids, period)
    sessions = store.rows(
        """SELECT id, source, relation, ifnull(root_id, id), repository_id FROM session
        WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id""",
        (json.dumps(list(found)),),
    )
    return [Billed._make((*about, *own)) for about in sessions if (own := found[about[0]])]
