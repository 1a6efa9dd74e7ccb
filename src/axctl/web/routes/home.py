"""What to act on."""

from dataclasses import dataclass

from fastapi import Request

from axctl import __version__
from axctl.costs import summary as costs
from axctl.improve import listing as improve
from axctl.insights import overview
from axctl.lessons.listing import lessons
from axctl.web.rendering import render
from axctl.web.routing import EVERY_ROW, Reading, Router

router = Router("ax")


@dataclass(frozen=True)
class Version:
    version: str


@router.api("GET", "/version")
def version() -> Version:
    return Version(__version__)


@router.page("/")
def page(request: Request, store: Reading) -> str:
    top = lessons(store, limit=5)
    proposals = improve.list_proposals(store, limit=10)
    # A lesson on show carries its own proposal's buttons.
    shown = {lesson.proposal_id for lesson in top.lessons}
    experiments = improve.verdicts(store, limit=EVERY_ROW).experiments
    return render(
        "home",
        request,
        totals=overview.totals(store),
        lessons=top,
        proposal_count=proposals.total_count,
        proposals=[proposal for proposal in proposals.proposals if proposal.id not in shown][:3],
        due=[experiment for experiment in experiments if experiment.is_due],
        spend=costs.cost_summary(store, by="day", limit=EVERY_ROW),
    )
