"""The work in progress, and each thread's handoff."""

from fastapi import Request

from axctl.insights.projects import projects
from axctl.memory.handoff.handoff import Handoff
from axctl.memory.handoff.listing import Threads, command_for, handoff_of, in_progress
from axctl.web.rendering import render
from axctl.web.routing import Count, Filter, Reading, Router, Scoped

router = Router("handoffs")


@router.api("GET", "/threads")
def threads(store: Reading, scope: Scoped, limit: Count = 30) -> Threads:
    """The work in progress, by default of the last 14 days."""
    return in_progress(store, scope, limit)


@router.api("GET", "/handoff")
def handoff(store: Reading, session: Filter = None, repository: Filter = None, branch: Filter = None) -> Handoff:
    """As `ax handoff`, for a session, or for a repository's branch."""
    return handoff_of(store, repository, branch, session)


@router.page("/handoffs")
def listing(request: Request, store: Reading, scope: Scoped, limit: Count = 30) -> str:
    return render("handoffs", request, result=threads(store, scope, limit), projects=projects(store).projects)


@router.page("/handoffs/read")
def page(
    request: Request, store: Reading, session: Filter = None, repository: Filter = None, branch: Filter = None
) -> str:
    found = handoff(store, session, repository, branch)
    return render("handoff", request, handoff=found, command=command_for(store, branch, found.sessions[-1]))
