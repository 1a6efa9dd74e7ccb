"""Proposals, experiments and verdicts."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request
from pydantic import Field

from axctl.improve import actions
from axctl.improve import listing as queries
from axctl.web.rendering import render
from axctl.web.routing import EVERY_ROW, Body, Count, Filter, Reading, Router, Writing

router = Router("improve")

Status = Literal["open", "accepted", "rejected", "superseded", "all"]


class AcceptRequest(Body):
    mode: Literal["task", "trial"] = Field(default="task", description="Write a task file, or start a randomised trial")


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
def accept(store: Writing, proposal_id: str, body: AcceptRequest | None = None) -> actions.Accepted:
    """As `ax improve accept`, run where the server was started."""
    return actions.accept(store, proposal_id, mode=(body or AcceptRequest()).mode)


@router.api("POST", "/improve/{proposal_id}/reject")
def reject(store: Writing, proposal_id: str, body: RejectRequest | None = None) -> actions.Rejected:
    """As `ax improve reject`."""
    return actions.reject(store, proposal_id, body.reason if body else None)


@router.api("POST", "/improve/{proposal_id}/verdict")
def lock_verdict(store: Writing, proposal_id: str, body: VerdictRequest) -> queries.Verdict:
    """As `ax improve verdict --set`. It takes an experiment's id too."""
    return actions.lock(store, proposal_id, body.verdict, note=body.note, force=body.force)


@router.page("/improve")
def list_page(request: Request, store: Reading, status: Status = "open", limit: Count = 30) -> str:
    return render("improve", request, result=improvements(store, status, None, limit), status=status)


@router.page("/improve/{proposal_id}")
def detail_page(request: Request, store: Reading, proposal_id: str) -> str:
    return render("proposal", request, detail=proposal(store, proposal_id))
