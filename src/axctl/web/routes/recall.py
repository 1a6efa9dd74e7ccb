"""Search."""

from typing import Annotated

from fastapi import Query, Request

from axctl.base import search
from axctl.insights.projects import projects
from axctl.insights.recall import search as queries
from axctl.web.rendering import render
from axctl.web.routing import Count, Filter, Reading, Router, Scoped

router = Router("recall")

_PAGE_SIZE = 30


@router.api("GET", "/recall")
def recall(
    store: Reading,
    scope: Scoped,
    q: Annotated[str, Query(max_length=2000)],
    sources: Annotated[str, Query(description="As --sources, joined by commas")] = "turn",
    page: Count = 1,
    limit: Count = 50,
) -> queries.Recall:
    """As `ax recall --scope=all`."""
    return queries.recall(
        store,
        q,
        scope,
        sources=sources.split(","),
        limit=limit,
        offset=(page - 1) * limit,
    )


@router.page("/recall")
def recall_page(
    request: Request,
    store: Reading,
    scope: Scoped,
    q: Filter = None,
    sources: str = "turn",
    page: Count = 1,
) -> str:
    words = search.terms(q or "")
    return render(
        "recall",
        request,
        q=q,
        words=words,
        result=recall(store, scope, q, sources, page, _PAGE_SIZE) if q and words else None,
        sources=sources,
        page=page,
        page_size=_PAGE_SIZE,
        projects=projects(store).projects,
    )
