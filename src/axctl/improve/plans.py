"""Registering an improvement that an agent drafted and the user approved."""

import os
from dataclasses import dataclass, field

from axctl.base import clock
from axctl.base import proposal_forms as rules
from axctl.base.errors import AxError, RefusedError
from axctl.base.redaction import storable
from axctl.base.text import one_line
from axctl.improve import agent_proposals, decisions, marked_files, model, proposals
from axctl.improve.model import Evidence, Experiment, Proposal
from axctl.store.database import Store
from axctl.userfiles import files

LONGEST_PLAN = 100_000


class DuplicateError(AxError):
    exit_code = 3


@dataclass(frozen=True)
class Plan:
    slug: str
    form: str
    title: str
    hypothesis: str
    plan_path: str
    artifact_path: str | None = None
    confidence: str = "medium"
    frequency: int = 1
    trigger: str | None = None
    leave_open: bool = False
    safety: dict[str, str] = field(default_factory=dict)


def _proposal(plan: Plan, repository_id: str | None, evidence: list[Evidence]) -> Proposal:
    if not os.path.isfile(plan.plan_path):
        raise RefusedError(f"The plan {plan.plan_path} does not exist, or is not a file")
    if len(text := files.read_text(plan.plan_path).strip()) > LONGEST_PLAN or not text:
        raise RefusedError(f"The plan {plan.plan_path} must hold from 1 to {LONGEST_PLAN:,} characters")
    if not (rules.slug(plan.slug) and plan.title.strip() and plan.hypothesis.strip()):
        raise RefusedError("--slug, --title and --hypothesis must not be empty, and the slug needs a letter or digit")
    payload = {"slug": plan.slug, "plan_path": os.path.abspath(plan.plan_path), **plan.safety}
    if plan.form in ("guidance", "hook"):
        # The plan tells how to make the change; only a file of its own can hold it whole.
        payload["plan"] = text
    if plan.artifact_path:
        payload["artifact_path"] = os.path.abspath(plan.artifact_path)
    return Proposal(
        form=plan.form,
        title=one_line(storable(plan.title), rules.LONGEST_TITLE),
        text=storable(plan.title if "plan" in payload else text),
        hypothesis=storable(plan.hypothesis),
        pattern="plan",
        repository_id=repository_id,
        trigger=rules.checked_trigger(plan.trigger),
        frequency=plan.frequency,
        confidence=plan.confidence,
        first_seen=clock.now(),
        last_seen=clock.now(),
        payload={name: storable(value) for name, value in payload.items()},
        evidence=evidence,
    )


def register(
    store: Store, plan: Plan, repository_id: str | None, evidence: list[Evidence], directory: str
) -> tuple[Proposal, Experiment | None]:
    proposal = _proposal(plan, repository_id, evidence)
    if proposal.trigger and not agent_proposals.fires(store, proposal.trigger, repository_id):
        raise RefusedError(f"The trigger {proposal.trigger} matches no past session, so it could measure nothing")
    lesson = agent_proposals.twin(store, proposal.text, repository_id)
    if lesson and agent_proposals.is_rejected(store, lesson, repository_id):
        raise DuplicateError(f"The lesson {lesson.id} already says this, and was rejected: {lesson.text}")
    with store.transaction():
        known = model.proposals_where(store, "status != 'superseded'")
        same = (
            other
            for other in known
            if other.id == proposal.id
            or (other.form, other.repository_id, other.slug) == (proposal.form, repository_id, proposal.slug)
        )
        if twin := next(same, None) or proposals.decided_twin(proposal, known):
            raise DuplicateError(f"{twin.id} already covers this, and is {twin.status}: {twin.title}")
        model.save(store, proposal)
        if plan.leave_open or rules.missing_safety(proposal.form, proposal.payload):
            return proposal, None
        if not os.path.exists(path := proposal.payload.get("artifact_path", "")):
            return proposal, decisions.accept(store, proposal.id, "task", directory)
        experiment = decisions.begin(store, proposal, "task")
        marked = [one.content for file in marked_files.read([path]) for one in file.markers if one.id == proposal.id]
        decisions.set_applied(experiment, experiment.accepted_at, path, next(iter(marked), None))
        decisions.record(store, experiment)
    return proposal, experiment
