"""The digest of a period."""

from fastapi import Request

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
def page(request: Request, store: Reading, scope: Scoped, limit: Count = 8) -> str:
    chosen = digest.of_a_week(scope)
    around = {"earlier": preceding(chosen.period), "later": following(chosen.period)}
    return render_spend("week", request, week=week(store, scope, limit), scope=chosen, **around, **choices(store))
