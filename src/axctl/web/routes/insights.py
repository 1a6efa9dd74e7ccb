"""The insights. A view that is added to the registry shows here by itself."""

from dataclasses import dataclass

from fastapi import Request

from axctl.base.errors import NotFoundError
from axctl.insights import views as registry
from axctl.insights.projects import projects
from axctl.insights.views.view import DEFAULT_LIMIT, Row
from axctl.web.rendering import render
from axctl.web.routing import Count, Reading, Router, Scoped

router = Router("insights")


@dataclass(frozen=True)
class InsightRows:
    view: str
    question: str
    columns: list[str]
    rows: list[Row]


@router.api("GET", "/insights/{name}")
def insight(store: Reading, name: str, scope: Scoped, limit: Count = DEFAULT_LIMIT) -> InsightRows:
    """As `ax insights`."""
    if not (view := registry.INSIGHTS.get(name)):
        raise NotFoundError(f"No insight is named {name}. The insights are: {', '.join(registry.INSIGHTS)}")
    rows = view.rows(store, scope, limit=limit)
    return InsightRows(name, view.question, view.columns, rows)


@router.page("/insights")
def index_page(request: Request) -> str:
    return render("insights", request, leading=registry.LEADING, groups=registry.GROUPS)


@router.page("/insights/{name}")
def view_page(request: Request, store: Reading, name: str, scope: Scoped, limit: Count = 30) -> str:
    rows, view = insight(store, name, scope, limit).rows, registry.INSIGHTS[name]
    return render(
        "insight",
        request,
        view=view,
        rows=rows,
        limit=limit,
        why_empty=None if rows else registry.why_empty(store, view, is_filtered=bool(scope)),
        groups=registry.GROUPS,
        projects=projects(store).projects,
    )
