"""Keeping the user's files in step with a lesson: putting it in, rewording it, and taking it out."""

import os
from dataclasses import replace
from functools import partial

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.records import content_id
from axctl.improve import artifacts, experiments, file_edits, proposals, targets
from axctl.improve.experiments import Experiment
from axctl.improve.file_edits import SECTION, Changes, FileEdit
from axctl.improve.proposals import Proposal
from axctl.lessons import decisions
from axctl.store.database import Store
from axctl.userfiles import markers, section, text

_BY_TASK = "Accept it without --auto-scaffold to get a task file"


def put_in(changes: Changes, run: Experiment, directory: str) -> None:
    """The change itself, or a task that asks for it. One that was taken out goes back where it was."""
    store = changes.store
    proposal = proposals.of_experiment(store, run)
    root = targets.root_of(store, proposal, directory)
    is_again = run.artifact_path is not None
    run.artifact_path = path = run.artifact_path or targets.target(proposal, root)
    if run.mode == "scaffold" or (is_again and run.artifact_hash and proposal.form == "guidance"):
        _scaffold(changes, run, proposal, root, path)
    elif not is_again or run.observed == "task_emitted":
        # A history can outlive its checkout, or come from another machine.
        folder = paths.task_directory(root if os.path.isdir(root) else paths.current_root(directory))
        run.task_path = run.task_path or os.path.join(folder, f"{proposal.id}.md")
        run.observed, run.applied_at = "task_emitted", None
        _refuse_existing(changes, run.task_path)
        changes.write(run.task_path, artifacts.task(proposal, run), is_private=True)


def reword(changes: Changes, run: Experiment, *, is_undoing: bool) -> None:
    proposal = proposals.of_experiment(changes.store, run)
    if run.observed == "task_emitted" and run.task_path and changes.exists(run.task_path):
        changes.write(run.task_path, artifacts.task(proposal, run), is_private=True)
    for edit in file_edits.stored(changes.store, run.id):
        if edit.marker and (marked := changes.reword(edit, artifacts.guidance_text(proposal))):
            run.artifact_hash = content_id(marked)
        elif run.marker in changes.read(edit.path):
            why = f"{edit.path} states it in other words than the lesson's"
            if not is_undoing:
                raise RefusedError(f"{why}. Change them there, or run `ax lessons erase {run.lesson.id}` first")
            changes.notes.append(f"{why}, and was left as it is.")


def take_out(changes: Changes, run: Experiment) -> None:
    """A hook or any other file that someone else made from a task is left to them."""
    # A lint deletes the task once it is applied, and leaves its folder.
    sql = "SELECT path FROM made_path WHERE path GLOB '*/' || ? || '.md'"
    deleted = [path for path in changes.store.column(sql, (run.marker,)) if not os.path.lexists(path)]
    for path in dict.fromkeys(filter(None, [run.task_path, *deleted])):
        changes.remove(path)
    if run.observed == "applied" and not file_edits.stored(changes.store, run.id):
        changes.notes.append(f"{run.artifact_path} was left as it is.")
    changes.take_back(run.id)


def set_applied(run: Experiment, at: str, path: str, content: str | None) -> None:
    run.observed, run.applied_at = "applied", max(at, run.decision.made_at)
    run.artifact_path, run.readers = path, targets.readers(path)
    run.artifact_hash = None if content is None else content_id(content)


def record_found(store: Store, run: Experiment) -> None:
    """Save where its marker has been found, so that undo looks there."""
    decisions.save(store, run.decision)
    experiments.save(store, run)
    proposal = proposals.of_experiment(store, run)
    if file_edits.stored(store, run.id):
        store.run("UPDATE file_edit SET path = ? WHERE decision_id = ?", (run.artifact_path, run.id))
    elif run.observed == "applied" and run.artifact_hash and proposal.form == "guidance":
        file_edits.record(store, _edit_of(run, proposal))


def _edit_of(run: Experiment, proposal: Proposal) -> FileEdit:
    edit, payload = partial(FileEdit, run.id, run.artifact_path or "", digest=run.artifact_hash), proposal.payload
    if proposal.form != "guidance":
        return edit(None, "")
    return edit(payload.get("blame_text"), payload.get("corrected_line", artifacts.guidance_text(proposal)), run.marker)


def _scaffold(changes: Changes, run: Experiment, proposal: Proposal, root: str, path: str) -> None:
    if path.startswith(root + os.sep) and not os.path.isdir(root):
        raise RefusedError(f"The repository is no longer at {root}. Run this in a checkout of it, or use --trial")
    links: tuple[str, ...] = ()
    if proposal.form == "skill":
        _refuse_existing(changes, path)
        content, links = (
            artifacts.marked_content(proposal, run.id) + "\n",
            targets.skill_links(changes.store, proposal, root),
        )
    else:
        content = _guidance(changes, proposal, root, path)
    found, faults = markers.scan(content)
    marked = next((marker.content for marker in found if marker.id == proposal.id), None)
    if faults or marked is None:
        why = f"line {faults[0].line}: {faults[0].message}" if faults else "a code fence is never closed"
        raise RefusedError(f"{path} was left alone, since its markers would not parse ({why})")
    set_applied(run, run.applied_at or "", path, marked)
    edit = _edit_of(run, proposal)
    # A line that was there already, as after a checkout, may hold the user's words.
    changes.put(replace(edit, digest=None) if edit.marker and content == changes.read(path) else edit, content, links)


def _refuse_existing(changes: Changes, path: str) -> None:
    if changes.exists(path) and not changes.force:
        raise RefusedError(f"{path} already exists. --force replaces it and keeps a copy in the data directory")


def _guidance(changes: Changes, proposal: Proposal, root: str, path: str) -> str:
    payload = proposal.payload
    homes = tuple(home + os.sep for home in (root, *targets.user_folders()))
    if "file" in payload and not (path.endswith(".md") and path.startswith(homes)):
        raise RefusedError(f"{path} is not a Markdown file of this repository or of a harness. {_BY_TASK}")
    old = changes.read(path)
    if any(marker.id == proposal.id for marker in markers.scan(old)[0]):
        return old
    if "blame_path" in payload:
        return _corrected(proposal, path, old)
    if "section" in payload or "\n" in proposal.text:
        new = text.with_block(old, artifacts.marked_content(proposal), payload.get("section"))
        start = next((index for index, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
        changes.note_insertion(path, proposal.id, new[start : start + len(new) - len(old)])
        return new
    new, frame = section.with_item(old, proposal.id, artifacts.guidance_text(proposal))
    if frame:
        changes.note_insertion(path, SECTION, frame)
    return new


def _corrected(proposal: Proposal, path: str, old: str) -> str:
    payload = proposal.payload
    if "corrected_line" not in payload:
        raise RefusedError(f"It takes judgment to correct line {payload['blame_line']} of {path}. {_BY_TASK}")
    line = (payload["blame_text"], payload["corrected_line"], int(payload["blame_line"]))
    if (new := text.with_corrected_line(old, proposal.id, *line)) is None:
        raise RefusedError(f"Line {payload['blame_line']} of {path} has changed. Run `ax ingest` and try again")
    return new
