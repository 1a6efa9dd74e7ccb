"""Search."""

from typing import Annotated

from fastapi import Request

from axctl.base import search
from axctl.insights.projects import projects
from axctl.memory.recall import search as queries
from axctl.store.database import Store
from axctl.store.scope import Scope
from axctl.web.asking import Arguments, parameters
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
    store: Reading, scope: Scoped, asked: Annotated[Arguments, parameters(queries.recall)], page: Count = 1
) -> queries.Recall:
    """As `ax recall --scope=all`."""
    offset = asked["offset"] + (page - 1) * min(asked["limit"], queries.MOST_HITS)
    return queries.recall(store, scope=scope, **asked | {"offset": offset})


def _tab(store: Store, found: queries.Recall, scope: Scope, source: str) -> tuple[str, str]:
    count, has_every_word = queries.opened_count(store, found, scope, source)
    return source, f"{_TABS[source]} {count:,}{'' if has_every_word else ' partial'}"


@router.page("/recall")
def recall_page(
    request: Request,
    store: Reading,
    scope: Scoped,
    q: Filter = None,
    sources: Filter = None,
    page: Count = 1,
) -> str:
    def searched(chosen: str) -> queries.Recall:
        offset = (page - 1) * _PAGE_SIZE
        return queries.recall(store, q or "", scope, sources=chosen.split(","), limit=_PAGE_SIZE, offset=offset)

    words = search.terms(q or "")
    result = searched(sources or "turn") if words else None
    # With no tab chosen, keywords open the first that holds them all. A question stays with the sessions that answer.
    is_question = len(search.telling_terms(words)) < len(words)
    has_answer = result and result.sessions and (result.matched_all_words or is_question)
    if result and not sources and not has_answer:
        sources = next((name for name in _TABS if result.other_counts.get(name)), None)
        result = searched(sources) if sources else result
    return render(
        "recall",
        request,
        q=q,
        words=search.telling_terms(words),
        result=result,
        sources=sources or "turn",
        tabs=[_tab(store, result, scope, name) for name in _TABS] if result else [],
        page=page,
        page_size=_PAGE_SIZE,
        projects=projects(store).projects,
    )
