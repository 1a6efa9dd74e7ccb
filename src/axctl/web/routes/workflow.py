"""Skill use over time, and delegation."""

from fastapi import Request

from axctl.skills import workflow as queries
from axctl.web.rendering import render
from axctl.web.routing import Reading, Router

router = Router("workflow")


@router.api("GET", "/workflow")
def workflow(store: Reading) -> queries.Workflow:
    return queries.workflow(store)


@router.page("/workflow")
def page(request: Request, store: Reading) -> str:
    return render("workflow", request, result=workflow(store))
