"""Repositories."""

from fastapi import Request

from axctl.insights import projects as queries
from axctl.web.rendering import render
from axctl.web.routing import Reading, Router

router = Router("projects")


@router.api("GET", "/projects")
def projects(store: Reading) -> queries.Projects:
    """Every repository with a session. Other routes take one's id as `repository`."""
    return queries.projects(store)


@router.api("GET", "/projects/{project_id}")
def project(store: Reading, project_id: str) -> queries.ProjectDetail:
    return queries.project(store, project_id)


@router.page("/projects")
def list_page(request: Request, store: Reading) -> str:
    return render("projects", request, projects=projects(store).projects)


@router.page("/projects/{project_id}")
def detail_page(request: Request, store: Reading, project_id: str) -> str:
    return render("project", request, detail=project(store, project_id))
