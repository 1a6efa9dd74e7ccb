"""Sessions, their transcripts, and comparisons."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request

from axctl.base import search
from axctl.insights import overview
from axctl.insights.projects import projects
from axctl.insights.sessions import compare as session_compare
from axctl.insights.sessions import detail as session_detail
from axctl.sessions import listing as queries
from axctl.sessions import transcript as transcripts
from axctl.sessions.listing import Sort
from axctl.sessions.transcript import Show
from axctl.store import lookup as common
from axctl.web.rendering import render
from axctl.web.routing import Count, Filter, Reading, Router, Scoped

router = Router("sessions")

Ids = Annotated[list[str], Query(default_factory=list, description="Repeated, or joined by commas")]
Turn = Annotated[int | None, Query(ge=0, description="Give the page that holds this turn")]
_PAGE_SIZE = 50


@dataclass(frozen=True)
class Children:
    sessions: list[queries.SessionRow]


def _split(ids: list[str]) -> list[str]:
    return [one for joined in ids for one in joined.split(",") if one]


@router.api("GET", "/sessions")
def sessions(
    store: Reading, scope: Scoped, page: Count = 1, sort: Sort = "newest", limit: Count = _PAGE_SIZE
) -> queries.Sessions:
    """As `ax sessions list`."""
    return queries.list_sessions(
        store,
        scope,
        sort=sort,
        limit=limit,
        offset=(page - 1) * limit,
    )


@router.api("GET", "/sessions/compare")
def compare(store: Reading, ids: Ids) -> session_compare.Comparison:
    """As `ax sessions compare --turns`."""
    return session_compare.compare_sessions(store, _split(ids), with_turns=True)


@router.api("GET", "/sessions/{session_id}")
def session(store: Reading, session_id: str) -> session_detail.SessionDetail:
    """As `ax sessions show`."""
    return session_detail.show_session(store, session_id)


@router.api("GET", "/sessions/{session_id}/children")
def children(store: Reading, session_id: str) -> Children:
    """The subagents that a session started."""
    found = common.session_id(store, session_id)
    return Children(transcripts.subagents_of(store, [found])[found])


@router.api("GET", "/sessions/{session_id}/inspect")
def inspect(
    store: Reading,
    session_id: str,
    page: Count = 1,
    turn: Turn = None,
    show: Show = "all",
    q: Filter = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = transcripts.PAGE_SIZE,
) -> transcripts.Transcript:
    """A page of turns, each with its calls, hook fires, compactions, subagents and cost."""
    return transcripts.transcript(store, session_id, page=page, turn=turn, show=show, text=q, page_size=limit)


@router.page("/sessions")
def list_page(request: Request, store: Reading, scope: Scoped, page: Count = 1, sort: Sort = "newest") -> str:
    result = sessions(store, scope, page, sort)
    return render(
        "sessions",
        request,
        result=result,
        children=transcripts.subagents_of(store, [row.id for row in result.sessions]),
        page=page,
        page_size=_PAGE_SIZE,
        harnesses=overview.harnesses(store),
        projects=projects(store).projects,
    )


@router.page("/sessions/compare")
def compare_page(request: Request, store: Reading, ids: Ids) -> str:
    result = compare(store, ids) if len(_split(ids)) > 1 else None
    lanes = [(one, transcripts.outline(store, one.id)) for one in result.sessions] if result else []
    return render("compare", request, result=result, lanes=lanes)


@router.page("/sessions/{session_id}")
def session_page(
    request: Request,
    store: Reading,
    session_id: str,
    page: Count = 1,
    turn: Turn = None,
    show: Show = "all",
    q: Filter = None,
    through: Count = 1,
    mark: Filter = None,
) -> str:
    detail = session(store, session_id)
    found = transcripts.transcript(store, session_id, page=page, through=through, turn=turn, show=show, text=q)
    outline = transcripts.outline(store, found.session_id)
    return render(
        "session",
        request,
        detail=detail,
        transcript=found,
        outline=outline,
        show=show,
        q=q,
        is_nested=False,
        words=[q] if q else search.telling_terms(search.terms(mark or "")),
    )


@router.page("/sessions/{session_id}/turns")
def turns_fragment(
    store: Reading, session_id: str, page: Count = 1, show: Show = "all", q: Filter = None, nested: bool = False
) -> str:
    found = inspect(store, session_id, page, None, show, q)
    return render("turns", None, transcript=found, show=show, q=q, is_nested=nested)
