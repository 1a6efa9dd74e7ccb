"""Why did it cost that much?"""

from dataclasses import dataclass
from time import monotonic
from typing import Literal

from axctl.base.period import ALL_TIME, Period
from axctl.costs import summary
from axctl.costs.breakdown import Slice, Whole, breakdown
from axctl.costs.findings import Waste, findings, title_of
from axctl.costs.gaps import Gap, gaps
from axctl.costs.ledgers import ledgers
from axctl.costs.summary import Part, Spend
from axctl.costs.unused import Unused, unused
from axctl.costs.waiting import Time, time_spent
from axctl.sessions.listing import with_subagents
from axctl.store import lookup
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope

METHOD = (
    "Amounts marked ~ are estimates: the growth between two requests is shared by length among what arrived. "
    "Findings say what something cost, not what would be saved, and may overlap."
)


@dataclass(frozen=True)
class Why:
    # The period, in words.
    period: str
    session_id: str | None
    session_title: str | None
    # What shares and order go by. It is tokens when nothing has a price.
    unit: Literal["usd", "tokens"]
    total_usd: float
    total_tokens: int
    total: Spend
    parts: list[Slice]
    findings: list[Waste]
    total_findings: int
    # Empty for one session, which shows too little.
    unused: list[Unused]
    time: Time
    not_recorded: list[Gap]
    basis: str = summary.BASIS
    method: str = METHOD


def whole_of(total: Spend, *, tokens: bool = False) -> Whole:
    return Whole(total.cost_usd or 0.0, total.total_tokens or 0, "tokens" if tokens or not total.cost_usd else "usd")


def largest_finding(store: Store, parts: list[Part], period: Period) -> Waste | None:
    billed = ledgers(store, {part.session_id for part in parts}, period)
    return next(iter(findings(store, billed, whole_of(summary.spend(parts)))), None)


def prepare(store: Store, seconds: float) -> None:
    """Work out the newest sessions ahead of the first question, for so long."""
    deadline = monotonic() + seconds
    for session_id in store.column("SELECT id FROM session ORDER BY ended_at DESC"):
        if monotonic() > deadline:
            return
        ledgers(store, [session_id], ALL_TIME)
        time_spent(store, [session_id], ALL_TIME, 1)


def costs_why(
    store: Store, scope: Scope = EVERYTHING, *, session: str | None = None, tokens: bool = False, limit: int = 5
) -> Why:
    """The spend in scope, or that of one session and its subagents. `limit` is for each list."""
    session_id = lookup.session_id(store, session) if session is not None else None
    family = with_subagents(store, [session_id]) if session_id else None
    found = summary.parts(store, scope, session_ids=family, by_day=False)
    total, session_ids = summary.spend(found), sorted({part.session_id for part in found})
    whole, billed = whole_of(total, tokens=tokens), ledgers(store, session_ids, scope.period)
    measured = findings(store, billed, whole)
    return Why(
        period=scope.period.label,
        session_id=session_id,
        session_title=title_of(store, session_id),
        unit=whole.unit,
        total_usd=whole.usd,
        total_tokens=whole.tokens,
        total=total,
        parts=breakdown(billed, whole, limit),
        findings=measured[:limit],
        total_findings=len(measured),
        unused=[] if session_id else unused(store, scope),
        time=time_spent(store, session_ids, scope.period, limit),
        not_recorded=gaps(store, found, billed),
    )
