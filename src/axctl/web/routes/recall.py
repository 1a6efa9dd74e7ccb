"""Search."""

from typing import Annotated

from fastapi import Query, Request

from axctl.base import clock, search
from axctl.insights.projects import projects
from axctl.insights.recall import search as queries
from axctl.web.rendering import render
from axctl.web.routing import Count, Days, Filter, Reading, Router

router = Router("recall")

_PAGE_SIZE = 30


@router.api("GET", "/recall")
def recall(
    store: Reading,
    q: Annotated[str, Query(max_length=2000)],
    sources: Annotated[str, Query(description="As --sources, joined by commas")] = "turn",
    repository: Filter = None,
    since: Days = None,
    page: Count = 1,
    limit: Count = 50,
) -> queries.Recall:
    """As `ax recall --scope=all`."""
    return queries.recall(
        store,
        q,
        sources=sources.split(","),
        project_ids=[repository] if repository else None,
        after=clock.days_ago(since) if since else None,
        limit=limit,
        offset=(page - 1) * limit,
    )


@router.page("/recall")
def recall_page(
    request: Request,
    store: Reading,
    q: Filter = None,
    sources: str = "turn",
    repository: Filter = None,
    since: Days = None,
    page: Count = 1,
) -> str:
    words = search.terms(q or "")
    return render(
        "recall",
        request,
        q=q,
        words=words,
        result=recall(store, q, sources, repository, since, page, _PAGE_SIZE) if q and words else None,
        sources=sources,
        page=page,
        page_size=_PAGE_SIZE,
        projects=projects(store).projects,
    )
