"""Spend."""

from typing import Literal

from fastapi import Request

from axctl.base import clock
from axctl.costs import summary as queries
from axctl.insights import overview
from axctl.insights.projects import projects
from axctl.sessions.listing import known_source
from axctl.web.rendering import render
from axctl.web.routing import Count, Days, Filter, Reading, Router

router = Router("costs")


@router.api("GET", "/costs")
def costs(
    store: Reading,
    by: Literal["model", "source", "day", "repository", "branch", "session"] = "model",
    since: Days = None,
    source: Filter = None,
    repository: Filter = None,
    limit: Count = 20,
) -> queries.CostSummary:
    """As `ax costs summary`."""
    after, repository_ids = clock.days_ago(since) if since else None, [repository] if repository else None
    return queries.cost_summary(
        store, by=by, after=after, source=known_source(source), repository_ids=repository_ids, limit=limit
    )


@router.page("/costs")
def page(request: Request, store: Reading, since: Days = None, source: Filter = None, repository: Filter = None) -> str:
    after, repository_ids = clock.days_ago(since) if since else None, [repository] if repository else None
    parts = queries.parts(store, after=after, source=known_source(source), repository_ids=repository_ids)
    return render(
        "costs",
        request,
        total=queries.spend(parts) if parts else None,
        by={grouping: queries.grouped(parts, grouping) for grouping in ("day", "model", "repository", "branch")},
        basis=queries.BASIS,
        harnesses=overview.harnesses(store),
        projects=projects(store).projects,
    )
