"""`retro plan`, from what the agent typed to the experiment."""

from dataclasses import dataclass

from axctl.base import paths
from axctl.base.errors import NotFoundError
from axctl.base.proposal_forms import missing_safety
from axctl.base.steps import NextStep, step
from axctl.base.text import one_line
from axctl.improve import opportunities, plans
from axctl.improve.model import Evidence
from axctl.lessons import delivery
from axctl.retros import table as retros
from axctl.store import lookup as common
from axctl.store.database import Store


@dataclass(frozen=True)
class Registered:
    proposal_id: str
    status: str
    experiment_id: str | None
    state: str | None
    task_path: str | None
    artifact_path: str | None
    missing_safety: list[str]
    next: list[NextStep]


def _cited(store: Store, prefix: str) -> Evidence:
    """A retro goes by the id of its session."""
    retro = retros.current(store, prefix)
    retro = retro or retros.current(store, common.by_prefix(store, "retro", prefix, "retro", column="session_id"))
    if not retro:
        raise NotFoundError(f"Session {prefix} has no retro")
    quote = one_line(retro.failed or retro.next or retro.tried, 300)
    return Evidence("retro", quote, retro.session_id, retro.created_at, retro.session_id)


def register_plan(store: Store, plan: plans.Plan, cited_retros: tuple[str, ...], directory: str) -> Registered:
    """Its scope is the repository that the user is in, and global outside one."""
    here = common.repository_at(store, directory)
    is_repository = paths.checkout_root(directory) or store.value("SELECT 1 FROM repository WHERE id = ?", (here,))
    evidence = [_cited(store, prefix) for prefix in cited_retros]
    proposal, run = plans.register(store, plan, here if is_repository else None, evidence, directory)
    steps = [step("See it", "improve show", proposal.id)]
    if not run:
        return Registered(proposal.id, "open", None, None, None, None, missing_safety(plan.form, plan.safety), steps)
    opportunities.refresh(store)
    delivery.refresh_briefing(store)
    return Registered(proposal.id, "accepted", run.id, run.state, run.task_path, run.artifact_path, [], steps)
