"""Spend."""

from typing import Literal

from fastapi import Request

from axctl.costs import summary as queries
from axctl.costs.why import Why, costs_why
from axctl.web.routing import Count, Filter, Reading, Router, Scoped
from axctl.web.spend import choices, render_spend

router = Router("costs")


@router.api("GET", "/costs")
def costs(
    store: Reading,
    scope: Scoped,
    by: queries.Grouping = "model",
    limit: Count = 20,
) -> queries.CostSummary:
    """As `ax costs summary`."""
    return queries.cost_summary(store, scope, by=by, limit=limit)


@router.api("GET", "/costs/why")
def why(store: Reading, scope: Scoped, session: Filter = None, tokens: bool = False, limit: Count = 5) -> Why:
    """As `ax costs why`."""
    return costs_why(store, scope, session=session, tokens=tokens, limit=limit)


@router.page("/costs")
def page(
    request: Request,
    store: Reading,
    scope: Scoped,
    by: Literal["day", "week", "month"] | None = None,
    limit: Count = 12,
) -> str:
    parts, step = queries.parts(store, scope), by or ("day" if scope.period else "month")
    return render_spend(
        "costs",
        request,
        total=queries.spend(parts) if parts else None,
        days=queries.grouped(parts, "day"),
        by={one: queries.summary_of(parts, one, limit) for one in (step, "model", "source", "repository", "branch")},
        step=step,
        scope=scope,
        basis=queries.BASIS,
        **choices(store),
    )


@router.page("/costs/why")
def why_page(
    request: Request, store: Reading, scope: Scoped, session: Filter = None, tokens: bool = False, limit: Count = 8
) -> str:
    found = why(store, scope, session, tokens, limit)
    return render_spend("why", request, why=found, **choices(store))
