"""What to act on."""

from dataclasses import dataclass

from fastapi import Request

from axctl import __version__
from axctl.improve import listing as improve
from axctl.insights.week.digest import of_a_week, week
from axctl.insights.week.done import count_sessions
from axctl.lessons.listing import lessons
from axctl.store.scope import EVERYTHING
from axctl.web.routing import EVERY_ROW, Reading, Router
from axctl.web.spend import render_spend

router = Router("ax")


@dataclass(frozen=True)
class Version:
    version: str


@router.api("GET", "/version")
def version() -> Version:
    return Version(__version__)


@router.page("/")
def page(request: Request, store: Reading) -> str:
    top = lessons(store, status="told", limit=4)
    suggested = lessons(store, status="suggested", limit=3)
    proposals = improve.list_proposals(store, limit=3, only_escalations=True)
    experiments = improve.verdicts(store, limit=EVERY_ROW).experiments
    return render_spend(
        "home",
        request,
        session_count=count_sessions(store, EVERYTHING),
        week=week(store, limit=3),
        lessons=top,
        suggested=suggested,
        proposals=proposals.proposals,
        due=[experiment for experiment in experiments if experiment.is_due],
        scope=of_a_week(EVERYTHING),
    )
