"""Why it cost that much, as text."""

from collections.abc import Iterator
from dataclasses import replace

from axctl.base.output import dollars, duration, lines, table, wrapped
from axctl.base.text import counted, one_line
from axctl.costs import text as costs
from axctl.costs.breakdown import Slice, whole_units
from axctl.costs.findings import Cited, Waste
from axctl.costs.unused import Unused
from axctl.costs.waiting import Waited
from axctl.costs.why import Why

KINDS = {"mcp_server": "MCP server", "plugin": "plugin", "skill": "skill"}
# Smaller splits are only in the JSON.
_LEAST_SHOWN = 0.005


def amount(of: Slice | Waste | Cited, unit: str) -> str:
    figure = f"{of.tokens:,} tokens" if unit == "tokens" else dollars(of.cost_usd)
    return "~" * (not isinstance(of, Cited) and of.is_estimate) + figure


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def measured(found: Waste, unit: str) -> str:
    return f"{amount(found, unit)} ({percent(found.share)})"


def part_rows(why: Why) -> Iterator[tuple[int, Slice]]:
    """The parts, each followed by the splits that are worth a line. The number is the depth."""
    return _rows(why.parts, sum(part.cost_usd for part in why.parts), 0)


def _rows(slices: list[Slice], whole_usd: float, depth: int) -> Iterator[tuple[int, Slice]]:
    """In cents that add up to the row above, with one row for all that is too small to show."""
    shown = [one for one in slices if not depth or (one.share >= _LEAST_SHOWN and one.name != "rest")]
    if shown and (rest := [one for one in slices if one not in shown]):
        sums = (sum(getattr(one, name) for one in rest) for name in ("cost_usd", "tokens", "share"))
        shown.append(
            Slice("rest", "the rest", next(sums), next(sums), next(sums), any(one.is_estimate for one in rest))
        )
    scale = 100 * whole_usd / (sum(one.cost_usd for one in shown) or 1)
    for one, cents in zip(shown, whole_units([one.cost_usd * scale for one in shown]), strict=True):
        yield depth, replace(one, cost_usd=cents / 100)
        yield from _rows(one.splits, cents / 100, depth + 1) if depth < 2 else ()


def _parts(why: Why) -> str:
    rows = [
        (
            # The table collapses spaces.
            "· " * depth + one_line(one.label if depth else one.name, 70),
            one.tokens if why.unit == "tokens" else amount(one, why.unit),
            percent(one.share).rjust(4),
            "" if depth else one.label,
        )
        for depth, one in part_rows(why)
    ]
    return table(("part", "tokens" if why.unit == "tokens" else "cost", "share", ""), rows, shrink=("part", ""))


def finding(found: Waste, unit: str, first: str = "") -> str:
    indent = " " * len(first)
    cited = "; ".join(f"{one.short_id} turn {one.turn_seq} ({amount(one, unit)})" for one in found.evidence)
    return lines(
        wrapped(f"{measured(found, unit)}. {found.text}", indent, first),
        wrapped(f"Do: {found.action}", indent),
        wrapped(f"See: {cited}", indent),
    )


def _findings(why: Why) -> str:
    if not why.findings:
        return "No finding reaches 1% of the spend."
    is_cut = len(why.findings) < why.total_findings
    return lines(
        "Findings" + f" ({len(why.findings)} of {why.total_findings}; --limit shows more)" * is_cut,
        *(finding(one, why.unit, f"{number}. ") for number, one in enumerate(why.findings, 1)),
    )


def _unused(found: list[Unused]) -> str | None:
    rows = [(KINDS[one.kind], one.name, one.sessions, one.tokens and f"~{one.tokens:,}", one.action) for one in found]
    headers = ("loaded and never called", "", "sessions", "tokens", "to remove it")
    return table(headers, rows) if rows else None


def _waited(title: str, counted_as: str, found: list[Waited]) -> str | None:
    rows = [(one.command, one.runs, duration(one.median_seconds), duration(one.seconds)) for one in found]
    return table((title, counted_as, "typical", "in all"), rows, shrink=(title,)) if rows else None


def why(result: Why) -> str:
    total = result.total
    if not total.sessions:
        return costs.NO_REQUESTS
    spent = f"{result.total_tokens:,} tokens" if result.unit == "tokens" else costs.cost(total)
    about = f"session {result.session_id}" if result.session_id else counted(total.sessions, "session")
    has_counts = total.total_tokens is not None
    sections = (
        lines(
            f"{spent} in {about}, {result.period}." + f" {result.basis}." * (result.unit == "usd"),
            *costs.caveats(total),
        )
        if has_counts
        else f"No token counts in {about}.",
        _parts(result) if has_counts else None,
        _findings(result) if has_counts else None,
        _unused(result.unused),
        _waited("slowest commands", "runs of 5 s or more", result.time.slowest),
        _waited("checks repeated with no edit between", "repeats", result.time.repeated_checks),
        lines("Not recorded", *(wrapped(gap.text, "  ") for gap in result.not_recorded))
        if result.not_recorded
        else None,
        wrapped(result.method) if has_counts else None,
    )
    return "\n\n".join(filter(None, sections))
