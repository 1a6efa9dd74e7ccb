"""Retros."""

from fastapi import Request

from axctl.insights.projects import projects
from axctl.retros.listing import Retros, list_retros
from axctl.web.rendering import render
from axctl.web.routing import Count, Reading, Router, Scoped

router = Router("retros")


@router.api("GET", "/retros")
def retros(store: Reading, scope: Scoped, authored: bool = False, limit: Count = 20) -> Retros:
    """As `ax retro list`. `authored` leaves out those that ax worked out by itself."""
    return list_retros(store, scope, authored_only=authored, limit=limit)


@router.page("/retros")
def page(request: Request, store: Reading, scope: Scoped, authored: bool = False, limit: Count = 20) -> str:
    found = retros(store, scope, authored, limit)
    return render("retros", request, result=found, authored=authored, projects=projects(store).projects)
