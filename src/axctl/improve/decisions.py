"""Accepting, rejecting and locking. A file and its record change together or not at all."""

import os
from contextlib import suppress

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.proposal_forms import missing_safety
from axctl.base.records import content_id
from axctl.improve import artifacts, checkpoints, model, targets, verdicts
from axctl.improve.model import Experiment, Proposal
from axctl.improve.patterns.lessons import can_guard
from axctl.lessons import decisions as lesson_decisions
from axctl.lessons import table
from axctl.store.database import Store
from axctl.userfiles import files, markers, text

_FORMS_BY_MODE = {"scaffold": ("guidance", "skill"), "trial": ("guidance", "skill")}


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
    return experiment is not None and experiment.mode == "trial" and experiment.locked_verdict in ("adopted", "partial")


def check_acceptable(store: Store, proposal: Proposal, mode: str) -> None:
    latest = model.latest_experiment(store, proposal.id)
    if proposal.status != "open" and not (is_won_trial(latest) and mode != "trial"):
        more = f" Its experiment {latest.id} is {latest.state}: `ax improve verdict {latest.id}`." if latest else ""
        raise RefusedError(f"{proposal.id} is {proposal.status}; only an open proposal can be accepted.{more}")
    if proposal.form not in _FORMS_BY_MODE.get(mode, (proposal.form,)):
        flag = "--trial" if mode == "trial" else "--auto-scaffold"
        raise RefusedError(f"{flag} is for guidance and skills, and {proposal.id} has the form {proposal.form}")
    if mode == "trial" and not proposal.trigger:
        raise RefusedError(f"{proposal.id} has no trigger, so a trial would have nothing to count")
    if mode == "guard":
        lessons = store.rows("SELECT kind, trigger FROM lesson WHERE id = ?", (proposal.lesson_id,))
        if not any(can_guard(*lesson) for lesson in lessons):
            raise RefusedError(f"--guard is for command and path lessons, and {proposal.id} is not one")
    elif missing := missing_safety(proposal.form, proposal.payload):
        raise RefusedError(f"The safety contract of {proposal.id} lacks: {', '.join(missing)}")


def accept(store: Store, proposal_id: str, mode: str, directory: str, *, force: bool = False) -> Experiment:
    with store.transaction():
        proposal = model.proposal(store, proposal_id)
        check_acceptable(store, proposal, mode)
        experiment = begin(store, proposal, mode)
        if experiment.is_served_by_hooks:
            set_applied(experiment, experiment.accepted_at)
            record(store, experiment)
            return experiment
        root = targets.root_of(store, proposal, directory)
        experiment.artifact_path = targets.target(proposal, root)
        if mode == "task":
            # A history can outlive its checkout, or come from another machine.
            folder = paths.task_directory(root if os.path.isdir(root) else paths.current_root(directory))
            path = experiment.task_path = os.path.join(folder, f"{proposal.id}.md")
            _refuse_existing(path, force)
            content = artifacts.task(proposal, experiment)
            keep_out_of_git(folder)
        else:
            path = experiment.artifact_path
            content = _scaffolded(proposal, experiment, root, path, force)
        # The record comes first: if the file cannot be written, the transaction takes the record back.
        record(store, experiment)
        files.write_text(path, content)
    return experiment


def keep_out_of_git(folder: str) -> None:
    """Tasks and briefs quote the user. A folder that holds other files too is the user's to ignore."""
    is_ours = f"{os.sep}.ax{os.sep}" in folder or not os.path.isdir(folder) or not os.listdir(folder)
    if is_ours and not os.path.lexists(ignore := os.path.join(folder, ".gitignore")):
        files.write_text(ignore, "*\n")


def _refuse_existing(path: str, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise RefusedError(f"{path} already exists. --force replaces it and keeps a .bak")


def _scaffolded(proposal: Proposal, experiment: Experiment, root: str, path: str, force: bool) -> str:
    """The target's whole new text."""
    if path.startswith(root + os.sep) and not os.path.isdir(root):
        raise RefusedError(f"The repository is no longer at {root}. Run this in a checkout of it, or use --trial")
    content = artifacts.marked_content(proposal, experiment.id)
    if proposal.form == "skill":
        _refuse_existing(path, force)
        content += "\n"
    else:
        content = _with_guidance(proposal, root, path, content)
    found, faults = markers.scan(content)
    mine = [marker for marker in found if marker.id == proposal.id]
    if faults or not mine:
        why = f"line {faults[0].line}: {faults[0].message}" if faults else "a code fence is never closed"
        raise RefusedError(f"{path} was left alone, since its markers would not parse ({why})")
    set_applied(experiment, experiment.accepted_at, path, mine[0].content)
    return content


def _with_guidance(proposal: Proposal, root: str, path: str, block: str) -> str:
    payload, by_task = proposal.payload, "Accept it without --auto-scaffold to get a task file"
    homes = (root, paths.claude_home(), paths.codex_home())
    if "file" in payload and not (path.endswith(".md") and path.startswith(tuple(home + os.sep for home in homes))):
        raise RefusedError(f"{path} is not a Markdown file of this repository or of a harness. {by_task}")
    old = files.read_text(path)
    if any(marker.id == proposal.id for marker in markers.scan(old)[0]):
        return old
    if "blame_path" not in payload:
        return text.with_block(old, block, payload.get("section"))
    if "corrected_line" not in payload:
        raise RefusedError(f"It takes judgment to correct line {payload['blame_line']} of {path}. {by_task}")
    line = (payload["blame_text"], payload["corrected_line"], int(payload["blame_line"]))
    if (new := text.with_corrected_line(old, proposal.id, *line)) is None:
        raise RefusedError(f"Line {payload['blame_line']} of {path} has changed. Run `ax ingest` and try again")
    return new


def reject(store: Store, proposal_id: str, reason: str) -> str | None:
    """Gives the task file that was removed, if there was one."""
    with store.transaction():
        proposal, latest = model.proposal(store, proposal_id), model.latest_experiment(store, proposal_id)
        unapplied = latest if latest and latest.state == "task_emitted" else None
        if proposal.status != "open" and not unapplied:
            advice = " Give it a verdict with `ax improve verdict`." if latest else ""
            raise RefusedError(f"{proposal.id} is {proposal.status}, so it cannot be rejected.{advice}")
        store.run("UPDATE proposal SET status = 'rejected', reject_reason = ? WHERE id = ?", (reason, proposal_id))
        if proposal.pattern != "escalation" and (lesson := table.get(store, proposal.lesson_id)):
            lesson_decisions.record(store, lesson, "muted", lesson_decisions.REJECTED, proposal.repository_id or "")
        if not unapplied:
            return None
        store.run("DELETE FROM experiment WHERE id = ?", (unapplied.id,))
        with suppress(FileNotFoundError):
            os.remove(unapplied.task_path or "")
        return unapplied.task_path


def lock(store: Store, experiment_id: str, verdict: str, note: str | None, *, force: bool) -> None:
    if verdict not in verdicts.VERDICTS:
        raise RefusedError(f"A verdict is one of {', '.join(verdicts.VERDICTS)}, not {verdict!r}")
    with store.transaction():
        [experiment] = model.experiments_where(store, "id = ?", (experiment_id,))
        if experiment.locked_verdict not in (None, verdict) and not force:
            raise RefusedError(f"{experiment.id} is locked as {experiment.locked_verdict}. --force changes that")
        proposal = model.proposal(store, experiment.proposal_id)
        experiment.locked_suggestion = checkpoints.suggestion(store, proposal, experiment)[0]
        if experiment.locked_verdict != verdict:
            experiment.locked_verdict, experiment.locked_at = verdict, clock.now()
        experiment.note = note or experiment.note
        model.save(store, experiment)
