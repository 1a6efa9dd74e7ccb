"""What did each harness not record? It is read from the sessions themselves, so it holds for any version."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base.text import counted
from axctl.costs.ledgers import Billed
from axctl.costs.summary import RECORDED, Part
from axctl.harnesses import harness
from axctl.store.database import Store

_CHOSEN = "SELECT source, id FROM session WHERE id IN (SELECT value FROM json_each(?))"
_FIRST_CALL = (
    "SELECT {} FROM tool_call WHERE session_id = session.id AND status = 'ok' AND {} ORDER BY seq LIMIT 1".format
)
_NO_LENGTHS = f"{_CHOSEN} AND ({_FIRST_CALL('output_length IS NULL', 1)})"
_NO_DURATIONS = f"""{_CHOSEN} AND ({_FIRST_CALL("duration_ms IS NULL", "kind = 'shell'")})"""
_NO_SUBAGENTS = f"""{_CHOSEN} AND ({_FIRST_CALL(1, "kind = 'spawn'")})
    AND NOT EXISTS (SELECT 1 FROM session AS child WHERE child.parent_id = session.id AND NOT child.is_top_level)"""


@dataclass(frozen=True)
class Gap:
    source: str
    kind: str
    sessions: int
    text: str


_EFFECTS = {
    "tokens": "no token counts, so no cost is known",
    "price": "a model with no price, so only `--tokens` counts it",
    "rates": "only the harness's own cost, which is split by the usual ratios between rates",
    "requests": "the same context size for every request, as when only a sum is kept, so `start` is too high",
    "cache": "no cache counts, so misses cannot be seen",
    "output": "fewer output tokens than the replies hold, so `output` is too low",
    "subagents": "no transcripts of the subagents that were started, so their cost is missing",
    "lengths": "no original length of tool results, so long ones are under-counted",
    "durations": "no durations of commands",
}


def gaps(store: Store, parts: Sequence[Part], billed: Sequence[Billed]) -> list[Gap]:
    chosen = (json.dumps([session.id for session in billed]),)
    cached = {part.session_id for part in parts if part.cache_read or part.cache_write}
    lacking = {
        "tokens": {(part.source, part.session_id) for part in parts if not part.requests},
        "price": {(part.source, part.session_id) for part in parts if part.requests and part.cost is None},
        "rates": {(part.source, part.session_id) for part in parts if part.pricing_source == RECORDED},
        "requests": {(one.source, one.id) for one in billed if not one.has_exact_requests},
        "cache": {
            (part.source, part.session_id) for part in parts if part.requests > 1 and part.session_id not in cached
        },
        "output": {(one.source, one.id) for one in billed if not one.has_whole_output},
        "subagents": set(store.rows(_NO_SUBAGENTS, chosen)),
        "lengths": set(store.rows(_NO_LENGTHS, chosen)),
        "durations": set(store.rows(_NO_DURATIONS, chosen)),
    }
    found = [
        Gap(source, kind, count, f"{harness(source).label}, {counted(count, 'session')}: {_EFFECTS[kind]}.")
        for kind, sessions in lacking.items()
        for source, count in Counter(source for source, _ in sessions).items()
    ]
    return sorted(found, key=lambda gap: gap.source)
