"""Spend in five parts that add up to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from axctl.costs.ledger import PartName
from axctl.costs.ledgers import Billed

_PARTS: dict[PartName, str] = {
    "start": "The opening context, paid for by every request",
    "tool_output": "Tool results, carried until a compaction",
    "conversation": "Prompts, replies, tool input and summaries",
    "cache_miss": "The extra price of context sent again uncached",
    "output": "Output",
}
_KINDS = {
    "break": "after a break",
    "model_change": "after a change of model",
    "unknown": "cause not recorded",
    "file": "files read",
    "command": "commands",
    "tool": "other tools",
    "mcp_server": "MCP servers",
    "replies": "replies, thinking and tool input",
    "prompts": "prompts",
    "summaries": "summaries after a compaction",
    "skills": "skills loaded",
    "injected": "text that the harness added",
}
# Where these two meet depends on sharing a request's growth by length.
_ESTIMATED = ("tool_output", "conversation")


@dataclass(frozen=True)
class Slice:
    name: str
    label: str
    cost_usd: float
    tokens: int
    # Of the whole spend, in the unit that was asked for.
    share: float
    is_estimate: bool
    # They add up to this one. A cut list ends with one named `rest`.
    splits: list["Slice"] = field(default_factory=list)


class Whole(NamedTuple):
    """The spend that shares are of."""

    usd: float
    tokens: int
    unit: Literal["usd", "tokens"]

    def share(self, usd: float, tokens: float) -> float:
        amount, whole = (tokens, self.tokens) if self.unit == "tokens" else (usd, self.usd)
        return round(amount / whole, 6) if whole else 0


def whole_units(amounts: Sequence[float]) -> list[int]:
    """Rounded so that they still add up."""
    rounded = [int(amount) for amount in amounts]
    nearest_first = sorted(range(len(amounts)), key=lambda at: rounded[at] - amounts[at])
    for at in nearest_first[: round(sum(amounts)) - sum(rounded)]:
        rounded[at] += 1
    return rounded


def _joined(name: str, label: str, slices: Sequence[Slice], whole: Whole, splits: Sequence[Slice] = ()) -> Slice:
    usd, tokens = round(sum(one.cost_usd for one in slices), 8), sum(one.tokens for one in slices)
    return Slice(name, label, usd, tokens, whole.share(usd, tokens), any(one.is_estimate for one in slices), [*splits])


def _largest_first(slices: Iterable[Slice]) -> list[Slice]:
    return sorted(slices, key=lambda one: (-one.share, -one.tokens, one.name))


def _kind(part: str, kind: str, named: list[Slice], whole: Whole, limit: int) -> Slice:
    shown, cut = (named := _largest_first(named))[:limit], named[limit:]
    rest = [_joined("rest", f"{len(cut):,} more", cut, whole)] if cut else []
    return _joined(kind, _KINDS[kind], named, whole, shown + rest if part == "tool_output" else ())


def breakdown(billed: Iterable[Billed], whole: Whole, limit: int) -> list[Slice]:
    """Largest first. `limit` is for the files, commands, tools and servers."""
    sums: dict[tuple[str, str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for session in billed:
        for charge in session.charges:
            both = sums[charge.part, charge.kind, charge.name]
            both[0] += charge.usd
            both[1] += charge.tokens
    leaves: dict[str, dict[str, list[Slice]]] = {part: defaultdict(list) for part in _PARTS}
    counts = whole_units([tokens for _, tokens in sums.values()])
    for ((part, kind, name), (usd, _)), tokens in zip(sums.items(), counts, strict=True):
        leaves[part][kind].append(
            Slice(name, name, round(usd, 8), tokens, whole.share(usd, tokens), part in _ESTIMATED)
        )
    parts = []
    for part, label in _PARTS.items():
        kinds = _largest_first(_kind(part, kind, named, whole, limit) for kind, named in leaves[part].items() if kind)
        parts.append(_joined(part, label, kinds or leaves[part][""], whole, kinds))
    return _largest_first(parts)
