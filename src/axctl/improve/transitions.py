"""The states that a proposal goes through, and which decision may follow which.

    open --accept--> task, written, trial or guard --lock--> judged        undo takes the last step back
    open, task --reject--> rejected

A task gives way to any other way of accepting. A lesson may be written down and guarded at once, but a trial stands
alone, since its withheld arm must get nothing.
"""

import os
from contextlib import suppress
from typing import Literal

from axctl.base.errors import RefusedError
from axctl.base.proposal_forms import missing_safety
from axctl.improve import exposure, model, proposals, targets
from axctl.improve.model import Experiment, Proposal
from axctl.improve.patterns.lessons import can_guard
from axctl.improve.verdicts import VERDICTS_FOR
from axctl.lessons import table
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store

Phase = Literal["task", "written", "trial", "guard"]

PHASE_OF: dict[str, Phase] = {"task": "task", "scaffold": "written", "trial": "trial", "guard": "guard"}
_FORMS_BY_MODE = {"scaffold": ("guidance", "skill"), "trial": ("guidance", "skill")}
_BARRED_BY: dict[str, tuple[Phase, ...]] = {
    "task": ("task", "written", "trial"),
    "scaffold": ("written", "trial"),
    "trial": ("written", "trial", "guard"),
    "guard": ("trial", "guard"),
}
_IN_WORDS = {"task": "waiting as a task", "written": "written down", "trial": "on trial", "guard": "enforced"}


def phase(run: Experiment) -> Phase | None:
    """None once it is over. A lock ends a trial, and a verdict against it ends a guard."""
    if run.state != "applied":
        return "task" if run.state == "task_emitted" else None
    if run.mode == "trial":
        return None if run.locked_verdict else "trial"
    if run.mode == "guard":
        return "guard" if run.locked_verdict in (None, *VERDICTS_FOR) else None
    return "written"


def in_force(store: Store, proposal_id: str) -> dict[Phase, Experiment]:
    runs = reversed(model.experiments_where(store, "proposal_id = ?", (proposal_id,)))
    return {name: run for run in runs if (name := phase(run))}


def standing_in_words(store: Store, proposal: Proposal) -> list[str]:
    """The file is read now, because anyone may have changed it."""
    running, standing = in_force(store, proposal.id), standing_of(store, proposal)
    words = [_IN_WORDS[name] for name, run in running.items() if name != "written" or _is_in_its_file(run)]
    if "trial" in running and standing and standing.is_enforced:
        words.append(_IN_WORDS["guard"])
    latest = model.latest_experiment(store, proposal.id)
    if latest and not latest.is_served_by_hooks and latest.state != "task_emitted" and not _is_in_its_file(latest):
        words.append("gone from the file")
    return words + ([f"judged {latest.locked_verdict}"] if latest and latest.locked_verdict else [])


def _is_in_its_file(run: Experiment) -> bool:
    """A plan's file may never have had a marker."""
    path = run.artifact_path or ""
    return run.proposal_id in targets.readable_text(path) if run.artifact_hash else os.path.exists(path)


def standing_of(store: Store, proposal: Proposal) -> Standing | None:
    lesson = table.get(store, proposal.lesson_id)
    return Policy(store).standing(lesson, proposal.repository_id) if lesson else None


def modes_for(store: Store, proposal: Proposal) -> list[str]:
    """The ways to accept it that fit its form, the usual one first."""
    if proposal.pattern == "escalation":
        return ["guard"]
    standing, fitting = standing_of(store, proposal), []
    for mode in ("scaffold", "trial", "guard", "task"):
        with suppress(RefusedError):
            _check_fit(store, proposal, mode, standing)
            fitting.append(mode)
    return fitting or ["task"]


def check_acceptable(store: Store, proposal: Proposal, mode: str) -> None:
    standing = standing_of(store, proposal)
    if proposal.status == "rejected":
        raise RefusedError(f"{proposal.id} is rejected. `ax improve undo {proposal.id}` opens it again.")
    if proposal.status == "superseded":
        raise RefusedError(f"{proposal.id} is superseded: what it was for has stopped, or is in place already.")
    if standing and standing.status == "muted":
        raise RefusedError(f"Its lesson is muted. `ax lessons restore {proposal.lesson_id}` brings it back.")
    # Both arms of a trial of enforcement may read the rule.
    allowed = ("written", "guard") if mode == "trial" and standing and standing.is_enforced else ()
    for name, run in in_force(store, proposal.id).items():
        if name in _BARRED_BY[mode] and name not in allowed:
            raise RefusedError(
                f"{proposal.id} is accepted, and {_IN_WORDS[name]}. `ax improve verdict {run.id}` shows how that is "
                f"going, and `ax improve undo {run.id}` takes it back."
            )
    if mode == "trial" and not allowed and proposals.is_in_place(store, proposal):
        raise RefusedError(f"Your instructions already say what {proposal.id} does, so both arms would read it")
    _check_fit(store, proposal, mode, standing)


def _check_fit(store: Store, proposal: Proposal, mode: str, standing: Standing | None) -> None:
    if proposal.form not in _FORMS_BY_MODE.get(mode, (proposal.form,)):
        flag = "--trial" if mode == "trial" else "--auto-scaffold"
        raise RefusedError(f"{flag} is for guidance and skills, and {proposal.id} has the form {proposal.form}")
    if mode == "trial" and not exposure.is_measurable(store, proposal.trigger):
        remedy = f". `ax lessons edit {proposal.lesson_id} --check JSON` gives it one" if standing else ""
        raise RefusedError(f"{proposal.id} has no trigger or check, so a trial would have nothing to count{remedy}")
    if mode == "guard":
        lesson = table.get(store, proposal.lesson_id)
        if not (lesson and standing and (standing.check or can_guard(lesson))):
            raise RefusedError(
                f"A guard is for command and path lessons and those with a check, and {proposal.id} is not one"
            )
    elif missing := missing_safety(proposal.form, proposal.payload):
        raise RefusedError(f"The safety contract of {proposal.id} lacks: {', '.join(missing)}")
