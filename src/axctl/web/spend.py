"""What the pages about spend and the week share."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

import apsw

from axctl.base.errors import AxError
from axctl.base.steps import NextStep
from axctl.costs import text as costs_text
from axctl.costs import why_text
from axctl.costs.why import prepare
from axctl.insights import overview
from axctl.insights.projects import projects
from axctl.insights.week import text as week_text
from axctl.store import database
from axctl.store.database import Store
from axctl.web import filters
from axctl.web.rendering import render

if TYPE_CHECKING:
    from starlette.requests import Request

_SECONDS_TO_PREPARE = 1.5
# Where each next step is taken in the dashboard.
_PAGES = {
    "week": "/week",
    "ingest": "/ingest-live",
    "improve verdict": "/improve",
    "lessons show": "/lessons/{}",
    "lessons review": "/lessons/review",
    "costs why": "/costs/why",
}


def prepare_spend() -> None:
    """So that no page is slow the first time. A store that cannot be read is for the pages to report."""
    with suppress(AxError, apsw.Error), database.reading() as store:
        prepare(store, _SECONDS_TO_PREPARE)


def choices(store: Store) -> dict[str, Any]:
    """What the filters offer."""
    return {"harnesses": overview.harnesses(store), "projects": projects(store).projects}


def render_spend(name: str, request: "Request | None", /, **values: Any) -> str:
    def link(path: str, **period: object) -> str:
        """With this page's project and harness; and its period, unless another is given."""
        kept = filters.kept(request) if request else {}
        query = {key: value for key, value in kept.items() if not period or key in ("source", "repository")} | period
        return path + f"{'&' if '?' in path else '?'}{urlencode(query)}" * bool(query)

    def step_link(step: NextStep) -> str:
        return link(_PAGES[step.action or ""].format(*map(quote, step.arguments)), **step.options)

    words = {"costs_text": costs_text, "why_text": why_text, "week_text": week_text}
    return render(name, request, link=link, step_link=step_link, is_live=bool(request), **words, **values)
