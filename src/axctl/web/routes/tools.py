"""Failing tools and commands."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request

from axctl.insights import tool_failures
from axctl.insights.projects import projects
from axctl.insights.views import insight
from axctl.insights.views.view import Row
from axctl.web.rendering import render
from axctl.web.routing import Count, Days, Filter, Reading, Router

router = Router("tools")

ExitCode = Annotated[int | None, Query(ge=-(2**32), le=2**32)]


@dataclass(frozen=True)
class ToolFailures:
    rows: list[Row]


@dataclass(frozen=True)
class ToolErrors:
    errors: list[tool_failures.ErrorGroup]


@router.api("GET", "/tool-failures")
def failures(store: Reading, since: Days = None, repository: Filter = None, limit: Count = 50) -> ToolFailures:
    """As `ax insights tools`."""
    return ToolFailures(insight("tools").rows(store, limit=limit, since_days=since, repository_id=repository))


@router.api("GET", "/tool-failures/errors")
def errors(
    store: Reading,
    name: str,
    command: Filter = None,
    exit_code: ExitCode = None,
    since: Days = None,
    repository: Filter = None,
) -> ToolErrors:
    """The errors behind one row, each with its latest calls."""
    return ToolErrors(
        tool_failures.errors_of(store, name, command, exit_code, since_days=since, repository_id=repository)
    )


@router.page("/tools")
def page(
    request: Request,
    store: Reading,
    name: Filter = None,
    command: Filter = None,
    exit_code: ExitCode = None,
    since: Days = None,
    repository: Filter = None,
) -> str:
    if name:
        found = errors(store, name, command, exit_code, since, repository).errors
        return render("tool", request, name=name, command=command, exit_code=exit_code, errors=found)
    return render("tools", request, rows=failures(store, since, repository).rows, projects=projects(store).projects)
