"""Proposals, experiments and verdicts."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Field

from axctl.base import paths
from axctl.improve import actions
from axctl.improve import listing as queries
from axctl.improve.text import NO_HOOKS
from axctl.insights.projects import projects
from axctl.web.rendering import render
from axctl.web.routing import EVERY_ROW, Body, Count, Filter, Reading, Router, Writing

router = Router("improve")

Status = Literal["open", "accepted", "rejected", "superseded", "all"]
Mode = Literal["task", "scaffold", "trial", "guard"]


class AcceptRequest(Body):
    mode: Mode = Field(default="task", description="Write a task, write the change, start a trial, or enforce it")


class RejectRequest(Body):
    reason: str | None = Field(default=None, max_length=2000)


class VerdictRequest(Body):
    verdict: str
    note: str | None = Field(default=None, max_length=2000)
    force: bool = Field(default=False, description="Replace a verdict that is locked")


@dataclass(frozen=True)
class Improvements:
    proposals: list[queries.ProposalView]
    total_count: int
    experiments: list[queries.Verdict]


@router.api("GET", "/improve")
def improvements(store: Reading, status: Status = "open", repository: Filter = None, limit: Count = 30) -> Improvements:
    """As `ax improve list` and `ax improve verdict`."""
    found = queries.list_proposals(store, status=status, repository_id=repository, limit=limit)
    experiments = queries.verdicts(store, repository_id=repository, limit=EVERY_ROW).experiments
    return Improvements(found.proposals, found.total_count, experiments)


@router.api("GET", "/improve/{proposal_id}")
def proposal(store: Reading, proposal_id: str) -> queries.ProposalDetail:
    """As `ax improve show`."""
    return queries.show(store, proposal_id)


@router.api("POST", "/improve/{proposal_id}/accept")
def accept(
    store: Writing, proposal_id: str, body: AcceptRequest | None = None, force: bool = False
) -> actions.Accepted:
    """As `ax improve accept`. Files go to the proposal's own repository, wherever the server was started."""
    return actions.accept(store, proposal_id, mode=(body or AcceptRequest()).mode, force=force, directory=paths.home())


@router.api("GET", "/improve/{proposal_id}/preview")
def preview(store: Reading, proposal_id: str, mode: Mode = "scaffold") -> actions.Preview:
    """As `ax improve accept --dry-run`."""
    return actions.preview(store, proposal_id, mode=mode, directory=paths.home())


@router.api("POST", "/improve/{proposal_id}/undo")
def undo(store: Writing, proposal_id: str, files_only: bool = False) -> actions.Undone:
    """As `ax improve undo`. It takes an experiment's id too."""
    return actions.undo(store, proposal_id, files_only=files_only)


@router.api("POST", "/improve/{proposal_id}/reject")
def reject(store: Writing, proposal_id: str, body: RejectRequest | None = None) -> actions.Rejected:
    """As `ax improve reject`."""
    return actions.reject(store, proposal_id, body.reason if body else None)


@router.api("POST", "/improve/{proposal_id}/verdict")
def lock_verdict(store: Writing, proposal_id: str, body: VerdictRequest) -> queries.Verdict:
    """As `ax improve verdict --set`. It takes an experiment's id too."""
    return actions.lock(store, proposal_id, body.verdict, note=body.note, force=body.force)


@router.page("/improve")
def list_page(
    request: Request, store: Reading, status: Status = "open", repository: Filter = None, limit: Count = 30
) -> str:
    result = improvements(store, status, repository, limit)
    return render("improve", request, result=result, status=status, projects=projects(store).projects)


@router.page("/improve/{proposal_id}")
def detail_page(request: Request, store: Reading, proposal_id: str) -> str:
    return render("proposal", request, detail=proposal(store, proposal_id), default_reason=actions.DEFAULT_REASON)


@router.page("/improve/{proposal_id}/accept")
def accept_page(request: Request, store: Reading, proposal_id: str, mode: Mode | None = None) -> Response:
    offer = actions.offer(store, proposal_id, mode, paths.home())
    # The page loads again once its button has been pressed.
    if offer.is_done:
        return RedirectResponse(f"/improve/{offer.proposal.id}")
    return HTMLResponse(render("proposal_accept", request, **vars(offer), no_hooks=NO_HOOKS))
