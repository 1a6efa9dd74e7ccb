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
_TABS = {
    "turn": "Messages",
    "error": "Errors",
    "command": "Commands",
    "retro": "Retros",
    "commit": "Commits",
    "skill": "Skills",
}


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
    sources: Filter = None,
    page: Count = 1,
) -> str:
    words = search.terms(q or "")
    result = recall(store, scope, q, sources or "turn", page, _PAGE_SIZE) if q and words else None
    # With no tab chosen, open the first that holds every word.
    if q and result and not sources and not (result.total_count and result.matched_all_words):
        sources = next((name for name in _TABS if result.other_counts.get(name)), None)
        result = recall(store, scope, q, sources, page, _PAGE_SIZE) if sources else result
    counts = result.total_counts | result.other_counts if result else {}
    return render(
        "recall",
        request,
        q=q,
        words=words,
        result=result,
        sources=sources or "turn",
        tabs=[(name, f"{title} {counts.get(name, 0):,}") for name, title in _TABS.items()],
        page=page,
        page_size=_PAGE_SIZE,
        projects=projects(store).projects,
    )
