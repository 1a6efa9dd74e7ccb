"""Accepting, rejecting, locking and undoing. A file and its record change together or not at all."""

import json
from typing import NamedTuple

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.records import content_id
from axctl.improve import checkpoints, model, targets, transitions, verdicts, writing
from axctl.improve.model import Experiment, Proposal
from axctl.improve.writing import Change
from axctl.lessons import decisions as of_lessons
from axctl.lessons import table
from axctl.store.database import Store
from axctl.userfiles import markers

_LOCKED_AS = "locked as "


class Undone(NamedTuple):
    # rejection, verdict, acceptance or writing.
    step: str
    files: list[str]


def begin(store: Store, proposal: Proposal, mode: str) -> Experiment:
    """A new experiment, for the caller to fill in and `record`."""
    now = clock.now()
    earlier = store.value("SELECT count(*) FROM experiment WHERE proposal_id = ?", (proposal.id,))
    return Experiment(f"exp-{content_id(proposal.id, now, earlier)[:10]}", proposal.id, mode, "task_emitted", now)


def record(store: Store, experiment: Experiment) -> None:
    with store.transaction():
        store.run("UPDATE proposal SET status = 'accepted' WHERE id = ?", (experiment.proposal_id,))
        model.save(store, experiment)


def set_applied(experiment: Experiment, at: str, path: str | None = None, content: str | None = None) -> None:
    experiment.state, experiment.applied_at = "applied", max(at, experiment.accepted_at)
    if path:
        experiment.artifact_path, experiment.readers = path, targets.readers(path)
        experiment.artifact_hash = None if content is None else content_id(content)


def is_won_trial(experiment: Experiment | None) -> bool:
    return experiment is not None and experiment.mode == "trial" and experiment.locked_verdict in verdicts.VERDICTS_FOR


def planned(
    store: Store, proposal: Proposal, mode: str, directory: str, force: bool
) -> tuple[Experiment, Change | None]:
    """What accepting would start and write. It changes nothing."""
    transitions.check_acceptable(store, proposal, mode)
    experiment = begin(store, proposal, mode)
    if experiment.is_served_by_hooks:
        return experiment, None
    root = targets.root_of(store, proposal, directory)
    experiment.artifact_path = targets.target(proposal, root)
    if mode == "scaffold":
        return experiment, writing.scaffold(store, proposal, experiment, root, force=force)
    change = writing.task(proposal, experiment, root, directory, force=force)
    experiment.task_path = change.path
    return experiment, change


def accept(store: Store, proposal_id: str, mode: str, directory: str, *, force: bool = False) -> Experiment:
    with store.transaction():
        proposal = model.proposal(store, proposal_id)
        experiment, change = planned(store, proposal, mode, directory, force)
        earlier = transitions.in_force(store, proposal.id)
        if change:
            writing.apply(store, change, is_task=mode == "task")
        if change and mode == "scaffold":
            marked = next(one.content for one in markers.scan(change.after)[0] if one.id == proposal.id)
            set_applied(experiment, experiment.accepted_at, change.path, marked)
        elif not change:
            set_applied(experiment, experiment.accepted_at)
        if "task" in earlier and mode != "guard":
            _withdraw(store, proposal, earlier["task"])
        if "guard" in earlier and mode == "trial":
            end(store, earlier["guard"])
        if mode == "guard" and (standing := transitions.standing_of(store, proposal)) and standing.check:
            _decide(store, proposal, "enforced", json.dumps(standing.check))
        record(store, experiment)
    return experiment


def end(store: Store, experiment: Experiment) -> None:
    """Stop a trial or a guard, and keep what it measured."""
    experiment.state = "removed"
    model.save(store, experiment)


def _decide(store: Store, proposal: Proposal, name: of_lessons.Name, value: str | None) -> None:
    """Carry a decision on a proposal over to its lesson, for the proposal's scope alone. None takes it back."""
    place = proposal.repository_id or of_lessons.EVERYWHERE
    if lesson := table.get(store, proposal.lesson_id):
        if value:
            of_lessons.record(store, lesson, name, value, place)
        else:
            of_lessons.withdraw(store, lesson, name, place)


def _mute(store: Store, proposal: Proposal, reason: str | None) -> None:
    """To turn down a guard for a lesson is not to turn down the lesson."""
    if proposal.pattern != "escalation":
        _decide(store, proposal, "muted", reason)


def _withdraw(store: Store, proposal: Proposal, experiment: Experiment) -> list[str]:
    changed = writing.take_back(store, proposal, experiment)
    store.run("DELETE FROM experiment WHERE id = ?", (experiment.id,))
    for measured in ("checkpoint", "opportunity"):
        store.run(f"DELETE FROM {measured} WHERE experiment_id = ?", (experiment.id,))
    return changed


def reject(store: Store, proposal_id: str, reason: str) -> str | None:
    """Gives the task file that was removed, if there was one."""
    with store.transaction():
        proposal, running = model.proposal(store, proposal_id), transitions.in_force(store, proposal_id)
        if proposal.status in ("rejected", "superseded") or running.keys() - {"task"}:
            advice = f" Take that back first with `ax improve undo {proposal.id}`." if running else ""
            raise RefusedError(f"{proposal.id} is {proposal.status}, so it cannot be rejected.{advice}")
        store.run("UPDATE proposal SET status = 'rejected', reject_reason = ? WHERE id = ?", (reason, proposal_id))
        _mute(store, proposal, of_lessons.REJECTED)
        return next(iter(_withdraw(store, proposal, running["task"])), None) if running else None


def lock(store: Store, experiment_id: str, verdict: str, note: str | None, *, force: bool) -> None:
    if verdict not in verdicts.VERDICTS:
        raise RefusedError(f"A verdict is one of {', '.join(verdicts.VERDICTS)}, not {verdict!r}")
    with store.transaction():
        [experiment] = model.experiments_where(store, "id = ?", (experiment_id,))
        if experiment.locked_verdict not in (None, verdict) and not force:
            raise RefusedError(f"{experiment.id} is locked as {experiment.locked_verdict}. --force changes that")
        proposal = model.proposal(store, experiment.proposal_id)
        experiment.locked_suggestion = checkpoints.suggestion(store, proposal, experiment)[0]
        experiment.note = note or experiment.note
        _set_verdict(store, proposal, experiment, verdict)


def _set_verdict(store: Store, proposal: Proposal, experiment: Experiment, verdict: str | None) -> None:
    if experiment.locked_verdict != verdict:
        standing = transitions.standing_of(store, proposal)
        # A mute that the user made by hand outlasts any verdict.
        if standing and (standing.status != "muted" or (standing.reason or "").startswith(_LOCKED_AS)):
            is_against = verdict in verdicts.VERDICTS_THAT_MUTE
            if is_against or experiment.locked_verdict in verdicts.VERDICTS_THAT_MUTE:
                _mute(store, proposal, f"{_LOCKED_AS}{verdict}" if is_against else None)
        experiment.locked_verdict, experiment.locked_at = verdict, verdict and clock.now()
    model.save(store, experiment)


def undo(store: Store, proposal_id: str, experiment: Experiment | None) -> Undone:
    """Take back the last decision: a rejection, else the experiment's verdict, else the experiment."""
    with store.transaction():
        proposal = model.proposal(store, proposal_id)
        if proposal.status == "rejected":
            _mute(store, proposal, None)
            _reopen(store, proposal)
            return Undone("rejection", [])
        if not experiment:
            raise RefusedError(f"{proposal.id} is {proposal.status}, and there is nothing to undo")
        if experiment.locked_verdict:
            if experiment.is_served_by_hooks and experiment != model.latest_experiment(store, proposal.id):
                raise RefusedError(f"A later experiment followed {experiment.id}. Undo that one first")
            experiment.locked_suggestion = experiment.note = None
            _set_verdict(store, proposal, experiment, None)
            return Undone("verdict", [])
        changed = _withdraw(store, proposal, experiment)
        if experiment.is_served_by_hooks:
            _decide(store, proposal, "enforced", None)
        _reopen(store, proposal)
        return Undone("acceptance", changed)


def remove_files(store: Store, experiment: Experiment) -> Undone:
    """Take out what was written, and keep the experiment with its verdict."""
    with store.transaction():
        changed = writing.take_back(store, model.proposal(store, experiment.proposal_id), experiment)
        if not changed:
            raise RefusedError(f"{experiment.id} has nothing in any file that ax can take out")
        end(store, experiment)
    return Undone("writing", changed)


def _reopen(store: Store, proposal: Proposal) -> None:
    status = "accepted" if model.latest_experiment(store, proposal.id) else "open"
    store.run("UPDATE proposal SET status = ?, reject_reason = NULL WHERE id = ?", (status, proposal.id))
