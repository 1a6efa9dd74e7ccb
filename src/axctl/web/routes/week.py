"""The digest of a period."""

from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from axctl.base.period import following, preceding
from axctl.insights.week import digest
from axctl.web.routing import Count, Reading, Router, Scoped
from axctl.web.spend import choices, render_spend

router = Router("week")


@router.api("GET", "/week")
def week(store: Reading, scope: Scoped, limit: Count = 5) -> digest.Week:
    """As `ax week`."""
    return digest.week(store, scope, limit=limit)


@router.page("/week")
def page(request: Request, store: Reading, scope: Scoped, limit: Count = 8) -> Response:
    chosen = digest.of_a_week(scope)
    # The picker and the links take their period from the address, so it must name both ends.
    if scope.period and chosen != scope:
        query = {**request.query_params, "from": chosen.period.first_day, "to": chosen.period.last_day}
        return RedirectResponse(f"/week?{urlencode(query)}")
    around = {"earlier": preceding(chosen.period), "later": following(chosen.period)}
    found = week(store, scope, limit)
    return HTMLResponse(render_spend("week", request, week=found, scope=chosen, **around, **choices(store)))
