"""Costs and prices as text."""

from axctl.base.output import dollars, lines, table, width, wrapped
from axctl.base.text import counted
from axctl.costs.model_price import Prices
from axctl.costs.summary import CostRow, CostSummary, Spend
from axctl.costs.work import CostsFor

NO_REQUESTS = "No model requests found. Run `ax ingest`, or widen the filters."
# The terminal width from which tables show their lesser columns.
_WIDE = 110
_NAMED_BY = {"model": ("source", "model"), "repository": ("project",), "branch": ("project", "branch")}
_NAMED_BY["session"] = ("session_id", "summary")


def cost(spend: Spend | None) -> str:
    """A `+` marks an amount that leaves out unpriced tokens, and a `*` one that holds a harness's own figure."""
    if not spend:
        return "-"
    return dollars(spend.cost_usd) + "+" * (spend.pricing == "partial") + "*" * bool(spend.recorded_usd)


def caveats(total: Spend) -> list[str]:
    """What the marks on a total mean."""
    has_both = total.estimated_tokens and total.total_tokens is not None
    found = (
        total.unpriced_tokens and f"{total.unpriced_tokens:,} tokens are unpriced; see `ax pricing`.",
        has_both and f"~{total.estimated_tokens:,} more tokens had no counters, and are unpriced.",
        total.recorded_usd and f"* {dollars(total.recorded_usd)} is as the harness recorded it: no price is listed.",
    )
    return [line for line in found if isinstance(line, str)]


def tokens(spend: Spend | None) -> int | str | None:
    if spend and spend.total_tokens is None and spend.estimated_tokens:
        return f"~{spend.estimated_tokens:,}"
    return spend.total_tokens if spend else None


def token_split(spend: Spend) -> str:
    if spend.total_tokens is None:
        return f"{tokens(spend)} tokens, estimated from the text" if spend.estimated_tokens else "no token counts"
    return (
        f"{spend.total_tokens:,} tokens: {spend.input_tokens:,} fresh input, {spend.cache_write_tokens:,} cache write, "
        f"{spend.cache_read_tokens:,} cache read, {spend.output_tokens:,} output"
    )


def _total(total: Spend, basis: str) -> str:
    return lines(
        f"Total: {cost(total)} in {counted(total.sessions, 'session')}. {basis}.",
        wrapped(token_split(total)),
        *caveats(total),
    )


def _groups(rows: list[CostRow], by: str, rest: Spend | None = None, cut: int = 0) -> str:
    names = _NAMED_BY.get(by, (by,))
    lesser = ("quality", "pricing_source") if width() >= _WIDE and by == "model" else ()
    headers = (*names, "sessions", "tokens", "cost", *lesser)
    values = [{by: row.key} | vars(row) | {"tokens": tokens(row), "cost": cost(row)} for row in rows]
    if rest:
        label = dict.fromkeys(names, "") | {names[0]: f"{cut:,} more"}
        values.append(vars(rest) | label | {"tokens": tokens(rest), "cost": cost(rest)})
    return table(headers, ([row[name] for name in headers] for row in values), shrink=("project", "branch", "summary"))


def summary(result: CostSummary) -> str:
    if not result.rows:
        return NO_REQUESTS
    return lines(
        _total(result.total, result.basis),
        "",
        _groups(result.rows, result.by, result.rest, result.total_rows - len(result.rows)),
        f"({len(result.rows)} of {result.total_rows} rows; --limit shows more)" if result.rest else None,
    )


def costs_for(result: CostsFor) -> str:
    heading = lines(f"Costs for {result.selector}", wrapped(f"Evidence: {result.evidence}"))
    if not result.rows:
        return lines(heading, NO_REQUESTS)
    short = result.short_ids
    links = [(short[link.session_id], link.evidence, link.confidence, link.other_commits) for link in result.links]
    sessions = [
        (
            short[row.key or ""],
            row.source,
            tokens(row),
            cost(row),
            "(subagent) " * bool(row.parent_id) + (row.summary or ""),
        )
        for row in result.sessions
    ]
    return lines(
        heading,
        "More sessions matched than --limit allows; the figures leave them out." if result.truncated else None,
        "\n" + table(("session", "evidence", "confidence", "other commits"), links) if links else None,
        "",
        _total(result.total, result.basis),
        "",
        _groups(result.rows, "model"),
        "",
        table(("session", "source", "tokens", "cost", "summary"), sessions, shrink=("summary",)),
    )


def _rate(dollars_per_million: float | None) -> str | None:
    return None if dollars_per_million is None else f"${dollars_per_million:.4g}"


def prices(result: Prices) -> str:
    headers = ("provider", "model", "input", "output", "read", "write", "context", "source")
    rows = [
        (
            price.provider,
            price.model + "*" * price.in_use,
            *map(_rate, (price.input, price.output, price.cache_read, price.cache_write)),
            price.context_window,
            f"{price.source} {price.source_date or ''}",
        )
        for price in result.prices
    ]
    shown = None if width() >= _WIDE else headers.index("context")
    legend = (
        f"{len(rows)} of {result.total_count:,}. USD per million tokens; read and write are of the cache. * in use."
    )
    unpriced = (
        f"No price for: {', '.join(result.unpriced_models)}. Try --refresh, or set [pricing.models] in config.toml."
    )
    return lines(
        table(headers[:shown], (row[:shown] for row in rows), shrink=("provider", "model")) if rows else None,
        wrapped(legend) if rows else "No model or provider matches. Try a shorter --query, or --refresh.",
        wrapped(unpriced) if result.unpriced_models else None,
    )
