"""Registering an improvement that an agent drafted and the user approved."""

import os
from dataclasses import dataclass, field

from axctl.base import clock, paths
from axctl.base import proposal_forms as rules
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.base.redaction import storable
from axctl.base.steps import NextStep, step
from axctl.base.text import one_line
from axctl.improve import decisions, drafted, experiments, marked_files, opportunities, proposals, verbs, writing
from axctl.lessons import adding, delivery, table
from axctl.lessons.model import Artifact, Candidate, Evidence, Lesson, Totals, home_of
from axctl.lessons.policy import Policy
from axctl.retros import table as retros
from axctl.store import lookup
from axctl.store.database import Store
from axctl.userfiles import files

LONGEST_PLAN = 100_000


class DuplicateError(AxError):
    exit_code = 3


@dataclass(frozen=True)
class AgentPlan:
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


def _artifact(plan: AgentPlan) -> Artifact:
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
    title = one_line(storable(plan.title), rules.LONGEST_TITLE)
    body, payload = (
        storable(plan.title if "plan" in payload else text),
        {name: storable(payload[name]) for name in payload},
    )
    return Artifact(plan.form, title, storable(plan.hypothesis), body, plan.confidence, payload)


def _cited(store: Store, prefix: str, repository_id: str | None) -> Evidence:
    """A retro goes by the id of its session."""
    retro = retros.current(store, prefix)
    retro = retro or retros.current(store, lookup.by_prefix(store, "retro", prefix, "retro", column="session_id"))
    if not retro:
        raise NotFoundError(f"Session {prefix} has no retro")
    return drafted.cited(retro, retro.session_id, repository_id, retro.failed or retro.next or retro.tried)


def _refuse_duplicate(store: Store, draft: Candidate, artifact: Artifact) -> None:
    policy, slug = Policy(store), rules.slug(artifact.payload["slug"])
    alike = adding.twin(store, Candidate(text=artifact.body, kind="", repository_id=draft.repository_id))
    if alike and policy.standing(alike, draft.repository_id).status == "muted":
        raise DuplicateError(f"The lesson {alike.id} already says this, and was rejected: {alike.text}")
    twin = drafted.decided_twin(store, draft)
    for lesson in table.where(store):
        other = proposals.shown(store, policy, lesson)
        is_named_so = (other.form, home_of(lesson), other.slug) == (artifact.form, draft.repository_id, slug)
        is_same_lesson = (other.form, f"lesson:{lesson.id}") == (artifact.form, draft.measured_by)
        if other.status != "superseded" and (
            lesson.key == draft.key or lesson == twin or is_named_so or is_same_lesson
        ):
            raise DuplicateError(f"{other.id} already covers this, and is {other.status}: {other.title}")


def _adopt(store: Store, lesson: Lesson, path: str) -> None:
    entry = verbs.write_entry(proposals.shown(store, Policy(store), lesson), is_task=True)
    run = decisions.adopt(store, lesson, entry, clock.now())
    marked = [one.content for file in marked_files.read([path]) for one in file.markers if one.id == lesson.id]
    writing.set_applied(run, clock.now(), path, next(iter(marked), None))
    writing.record_found(store, run)
    opportunities.refresh(store, lesson.id)


def register(store: Store, plan: AgentPlan, cited_retros: tuple[str, ...], directory: str) -> Registered:
    """Its scope is the repository that the user is in, and global outside one."""
    here = lookup.repository_at(store, directory)
    is_repository = paths.checkout_root(directory) or store.value("SELECT 1 FROM repository WHERE id = ?", (here,))
    scope = here if is_repository else None
    evidence = [_cited(store, prefix, scope) for prefix in cited_retros]
    artifact, trigger = _artifact(plan), rules.checked_trigger(plan.trigger)
    if trigger and not drafted.fires(store, trigger, scope):
        raise RefusedError(f"The trigger {trigger} matches no past session, so it could measure nothing")
    draft = drafted.candidate("plan", artifact, scope, trigger, evidence)
    draft.totals = Totals(plan.frequency, plan.frequency, 0, plan.frequency, None, None, clock.now(), clock.now())
    missing, path = rules.missing_safety(plan.form, artifact.payload), artifact.payload.get("artifact_path", "")
    with store.transaction():
        _refuse_duplicate(store, draft, artifact)
        lesson, is_accepted = drafted.save(store, draft), not (plan.leave_open or missing)
        if is_accepted and os.path.exists(path):
            _adopt(store, lesson, path)
        elif is_accepted:
            decisions.decide(store, lesson.id, verbs.Choice("task"), directory=directory)
    delivery.refresh_briefing(store)
    steps = [step("See it", "improve show", lesson.id)]
    if not is_accepted:
        return Registered(lesson.id, "open", None, None, None, None, missing, steps)
    run = experiments.every(store, lesson.id)[0]
    return Registered(lesson.id, "accepted", run.id, run.state, run.task_path, run.artifact_path, [], steps)
