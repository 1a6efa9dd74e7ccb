"""Spend."""

from fastapi import Request

from axctl.costs import summary as queries
from axctl.insights import overview
from axctl.insights.projects import projects
from axctl.web.rendering import render
from axctl.web.routing import Count, Reading, Router, Scoped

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


@router.page("/costs")
def page(request: Request, store: Reading, scope: Scoped) -> str:
    parts = queries.parts(store, scope)
    return render(
        "costs",
        request,
        total=queries.spend(parts) if parts else None,
        by={grouping: queries.grouped(parts, grouping) for grouping in ("day", "model", "repository", "branch")},
        basis=queries.BASIS,
        harnesses=overview.harnesses(store),
        projects=projects(store).projects,
    )
