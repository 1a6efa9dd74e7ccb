"""Failing tools and commands."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request

from axctl.insights import tool_failures
from axctl.insights.projects import projects
from axctl.insights.views import insight
from axctl.insights.views.view import Row
from axctl.memory.failures import listing
from axctl.web.rendering import render
from axctl.web.routing import Count, Filter, Reading, Router, Scoped

router = Router("tools")

ExitCode = Annotated[int | None, Query(ge=-(2**32), le=2**32)]


@dataclass(frozen=True)
class ToolFailures:
    rows: list[Row]
    # Of failed calls, with those of the rows that the limit left out.
    total_count: int


@dataclass(frozen=True)
class ToolErrors:
    errors: list[tool_failures.ErrorGroup]


@router.api("GET", "/tool-failures")
def failures(store: Reading, scope: Scoped, limit: Count = 50) -> ToolFailures:
    """As `ax insights tools`."""
    return ToolFailures(insight("tools").rows(store, scope, limit=limit), tool_failures.count(store, scope))


@router.api("GET", "/failures")
def named(store: Reading, scope: Scoped, text: Filter = None, limit: Count = 20) -> listing.Failures:
    """As `ax failures`."""
    return listing.failures(store, scope, text, limit=limit)


@router.api("GET", "/tool-failures/errors")
def errors(
    store: Reading,
    scope: Scoped,
    name: str,
    command: Filter = None,
    exit_code: ExitCode = None,
) -> ToolErrors:
    """The errors behind one row, each with its latest calls."""
    return ToolErrors(tool_failures.errors_of(store, name, command, exit_code, scope))


@router.page("/tools")
def page(
    request: Request,
    store: Reading,
    scope: Scoped,
    name: Filter = None,
    command: Filter = None,
    exit_code: ExitCode = None,
) -> str:
    if name:
        found = errors(store, scope, name, command, exit_code).errors
        return render("tool", request, name=name, command=command, exit_code=exit_code, errors=found)
    listed = {"found": failures(store, scope), "standing": named(store, scope)}
    return render("tools", request, **listed, projects=projects(store).projects)
