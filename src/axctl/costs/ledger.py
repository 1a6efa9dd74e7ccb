"""What one session's requests paid for. Every token and cent of a request is charged to exactly one thing.

A request pays for its whole context. So whatever enters the context is paid for once as new, and then again by each
later request, until a compaction or the end.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from axctl.base import clock
from axctl.costs.summary import BYTES_PER_TOKEN

PartName = Literal["output", "cache_miss", "start", "tool_output", "conversation"]

LONG_CONTEXT = 100_000
# A miss keeps this share of the context before it, and reads more than so many tokens too few from the cache.
_KEPT_CONTEXT = 0.9
_MISSED_TOKENS = 10_000
_CACHE_SECONDS, _LONG_CACHE_SECONDS = 300, 3600
# Below this the running price starts again, before it loses its precision.
_LEAST_LEFT = 1e-3


class BilledRequest(Struct, gc=False):
    turn_seq: int
    ts: str | None
    model: str | None
    # A request outside the period shapes the context, and is not charged.
    is_charged: bool
    context: int
    cache_read: int
    long_cache_write: int
    output: int
    usd: float
    # The rest of `usd` is the output's.
    context_usd: float
    # For one token.
    cache_read_rate: float
    # The length of its reply and tool input.
    written: int = 0


class Charge(Struct, gc=False):
    """Something that was paid for. A result or a prompt joins the context after the request of its turn."""

    turn_seq: int
    part: PartName
    kind: str = ""
    name: str = ""
    # In characters.
    length: int = 0
    # False for text that was cut before its length was noted.
    is_whole: bool = True
    # How long the agent waited for it.
    seconds: float = 0
    # The tokens of the thing itself; `tokens` counts them each time that they were sent.
    size: float = 0
    tokens: float = 0
    usd: float = 0


class Ledger(NamedTuple):
    charges: list[Charge]
    # What lay beyond `LONG_CONTEXT` in a request. It is spread over the charges, and is not one of them.
    beyond: Charge


class _Carried:
    """What follows the start. One running price serves everything in it, so a request takes constant time."""

    def __init__(self) -> None:
        self.size = 0.0
        # What is left of a token that has been here from the first, and what that token has cost so far.
        self._left, self._tokens, self._usd = 1.0, 0.0, 0.0
        self._held: list[tuple[Charge, float, float, float]] = []

    def add(self, charge: Charge) -> None:
        self._held.append((charge, charge.size / self._left, self._tokens, self._usd))

    def carry(self, tokens_each: float, usd_each: float) -> None:
        self._tokens += self._left * tokens_each
        self._usd += self._left * usd_each

    def shrink(self, size: float) -> None:
        """A harness dropped something without saying what, so everything loses its share."""
        self._left *= size / self.size
        self.size = size
        if self._left < _LEAST_LEFT:
            kept = [(charge, weight * self._left, 0.0, 0.0) for charge, weight, _, _ in self._held]
            self.settle()
            self.size, self._held = size, [one for one in kept if one[1] > _LEAST_LEFT]

    def settle(self) -> None:
        """Charge everything for its stay, and let it go."""
        for charge, weight, tokens, usd in self._held:
            charge.tokens += weight * (self._tokens - tokens)
            charge.usd += weight * (self._usd - usd)
        self.size, self._left, self._tokens, self._usd, self._held = 0.0, 1.0, 0.0, 0.0, []


def _share_out(growth: float, previous: BilledRequest, arrived: Sequence[Charge]) -> None:
    """Size what arrived between two requests: each gets its share of the growth, by length."""
    # Thinking and long tool input are not stored whole, but they were counted as output.
    length = max(previous.written, previous.output * BYTES_PER_TOKEN)
    for charge in arrived:
        length += charge.length
    each = growth / (length or 1)
    for charge in arrived:
        # No text has more tokens than characters. Growth past that is something that the transcript does not show.
        charge.size = charge.length * (1 if each > 1 and charge.is_whole else each)


class _Fold:
    def __init__(self, first: BilledRequest) -> None:
        self._start = Charge(first.turn_seq, "start", size=first.context)
        self._output, self._beyond = Charge(first.turn_seq, "output"), Charge(0, "conversation")
        self._charges, self._carried = [self._start, self._output], _Carried()
        self._previous, self._previous_context, self._lifetime = first, 0, _CACHE_SECONDS

    def step(self, request: BilledRequest, arrived: Sequence[Charge], was_compacted: bool) -> None:
        if request.is_charged:
            self._output.tokens += request.output
            self._output.usd += request.usd - request.context_usd
        if not request.context:
            return  # Only its output was recorded.
        size = request.context - self._start.size if request.context > self._start.size else 0
        new = self._resize(size, request, arrived, was_compacted)
        if request.is_charged:
            self._charge(request, size, new, arrived)
        for charge in new:
            self._carried.add(charge)
        self._charges += new
        self._carried.size, self._previous, self._previous_context = size, request, request.context
        if request.long_cache_write:
            self._lifetime = _LONG_CACHE_SECONDS

    def _resize(
        self, size: float, request: BilledRequest, arrived: Sequence[Charge], was_compacted: bool
    ) -> Sequence[Charge]:
        """Drop what has left the context, and give what is new in it."""
        if was_compacted or not size:
            self._carried.settle()
            return [Charge(request.turn_seq, "conversation", "summaries", size=size)]
        if size < self._carried.size:
            self._carried.shrink(size)
            return ()
        _share_out(size - self._carried.size, self._previous, arrived)
        return arrived

    def _cause(self, request: BilledRequest, arrived: Sequence[Charge]) -> tuple[str, str]:
        """A miss's kind and name. A break that the agent spent waiting for a call is named for that call."""
        previous = self._previous
        if previous.ts and request.ts and clock.seconds_between(previous.ts, request.ts) > self._lifetime:
            slowest = max(arrived, key=lambda charge: charge.seconds, default=None)
            return "break", slowest.name if slowest and slowest.seconds > self._lifetime else ""
        if previous.model != request.model:
            return "model_change", f"{previous.model} → {request.model}"
        return "unknown", ""

    def _charge(self, request: BilledRequest, size: float, new: Sequence[Charge], arrived: Sequence[Charge]) -> None:
        """A miss pays its extra price. Then what is new takes the uncached price first, and the old shares the rest."""
        context, before, read_rate = request.context, self._previous_context, request.cache_read_rate
        uncached = context - request.cache_read
        surcharge = (request.context_usd - context * read_rate) / uncached if uncached else 0
        missed = 0
        if before - request.cache_read > _MISSED_TOKENS and context >= _KEPT_CONTEXT * before and uncached:
            missed = min(before, context) - request.cache_read
            miss = Charge(request.turn_seq, "cache_miss", *self._cause(request, arrived))
            miss.size, miss.tokens, miss.usd = missed, missed, missed * max(surcharge, 0)
            self._charges.append(miss)
        start = context - size
        old_start = start if start < before else before
        old = old_start + self._carried.size
        fresh = context - old
        # What one token of each is charged. A token that was missed counts as the miss's.
        new_usd = read_rate + surcharge * min(fresh, uncached - missed) / fresh if fresh else 0
        new_tokens = 1 - (missed - old) / fresh if missed > old else 1
        old_usd = read_rate + surcharge * (uncached - missed - fresh) / old if uncached - missed > fresh else read_rate
        old_tokens = 1 - min(missed / old, 1) if missed else 1
        self._carried.carry(old_tokens, old_usd)
        self._start.tokens += old_start * old_tokens + (start - old_start) * new_tokens
        self._start.usd += old_start * old_usd + (start - old_start) * new_usd
        for charge in new:
            charge.tokens, charge.usd = charge.size * new_tokens, charge.size * new_usd
        if context > LONG_CONTEXT:
            self._note_excess(request)

    def _note_excess(self, request: BilledRequest) -> None:
        beyond = self._beyond
        beyond.turn_seq, beyond.size = beyond.turn_seq or request.turn_seq, max(beyond.size, request.context)
        beyond.tokens += request.context - LONG_CONTEXT
        beyond.usd += (request.context - LONG_CONTEXT) * request.cache_read_rate

    def close(self, requests: Sequence[BilledRequest]) -> Ledger:
        """The replies are what is left of the context."""
        self._carried.settle()
        self._output.usd = max(self._output.usd, 0)
        replies = Charge(self._start.turn_seq, "conversation", "replies")
        for request in requests:
            if request.is_charged:
                replies.tokens += request.context + request.output
                replies.usd += request.usd
        charges = [charge for charge in self._charges if charge.tokens or charge.usd]
        replies.tokens = max(replies.tokens - sum(charge.tokens for charge in charges), 0)
        replies.usd = max(replies.usd - sum(charge.usd for charge in charges), 0)
        return Ledger([*charges, replies], self._beyond)


def _by_request(turn_seqs: Sequence[int], requests: Sequence[BilledRequest]) -> Iterator[slice]:
    """For each request, which of these ordered turns came since the request before it."""
    ends = [bisect_left(turn_seqs, request.turn_seq) for request in requests]
    return map(slice, [ends[0], *ends], ends)


def ledger(requests: Sequence[BilledRequest], arrivals: Sequence[Charge], compactions: Sequence[int]) -> Ledger:
    """All three are in the order of their turns, and there is at least one request. The arrivals are filled in."""
    fold = _Fold(next((request for request in requests if request.context), requests[0]))
    arrived = _by_request([charge.turn_seq for charge in arrivals], requests)
    compacted = {bisect_left(requests, seq + 1, key=lambda request: request.turn_seq) for seq in compactions}
    for at, (request, new) in enumerate(zip(requests, arrived, strict=True)):
        fold.step(request, arrivals[new], at in compacted)
    return fold.close(requests)
