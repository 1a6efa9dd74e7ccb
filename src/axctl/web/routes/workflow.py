"""Skill use over time, and delegation."""

from fastapi import Request

from axctl.insights.projects import projects
from axctl.skills import workflow as queries
from axctl.web.rendering import render
from axctl.web.routing import Reading, Router, Scoped

router = Router("workflow")


@router.api("GET", "/workflow")
def workflow(store: Reading, scope: Scoped) -> queries.Workflow:
    return queries.workflow(store, scope)


@router.page("/workflow")
def page(request: Request, store: Reading, scope: Scoped) -> str:
    return render("workflow", request, result=workflow(store, scope), projects=projects(store).projects)
