"""What accepting a proposal writes into the user's files, and taking exactly that out again."""

import difflib
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.records import content_id
from axctl.improve import artifacts, targets
from axctl.improve.model import Experiment, Proposal
from axctl.store.database import Store
from axctl.userfiles import files, markers, section, text

_BY_TASK = "Accept it without --auto-scaffold to get a task file"
_SECTION = ""


@dataclass(frozen=True)
class Change:
    path: str
    before: str
    after: str
    # What goes in besides the marked text, by marker.
    insertions: tuple[tuple[str, str], ...] = ()
    # Links to the file's folder, for harnesses that look elsewhere.
    links: tuple[str, ...] = ()

    @property
    def diff(self) -> str:
        old = self.path if os.path.exists(self.path) else os.devnull
        sides = (self.before.splitlines(), self.after.splitlines())
        return "\n".join(difflib.unified_diff(*sides, old, self.path, lineterm=""))


def task(proposal: Proposal, experiment: Experiment, root: str, directory: str, *, force: bool) -> Change:
    # A history can outlive its checkout, or come from another machine.
    folder = paths.task_directory(root if os.path.isdir(root) else paths.current_root(directory))
    _refuse_existing(path := os.path.join(folder, f"{proposal.id}.md"), force)
    return Change(path, targets.readable_text(path), artifacts.task(proposal, experiment))


def scaffold(store: Store, proposal: Proposal, experiment: Experiment, root: str, *, force: bool) -> Change:
    path = targets.target(proposal, root)
    if path.startswith(root + os.sep) and not os.path.isdir(root):
        raise RefusedError(f"The repository is no longer at {root}. Run this in a checkout of it, or use --trial")
    if proposal.form == "skill":
        _refuse_existing(path, force)
        content = artifacts.marked_content(proposal, experiment.id) + "\n"
        change = Change(path, targets.readable_text(path), content, links=targets.skill_links(store, proposal, root))
    else:
        change = _guidance(proposal, root, path)
    found, faults = markers.scan(change.after)
    if faults or all(marker.id != proposal.id for marker in found):
        why = f"line {faults[0].line}: {faults[0].message}" if faults else "a code fence is never closed"
        raise RefusedError(f"{path} was left alone, since its markers would not parse ({why})")
    return change


def _refuse_existing(path: str, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise RefusedError(f"{path} already exists. --force replaces it and keeps a copy in the data directory")


def _guidance(proposal: Proposal, root: str, path: str) -> Change:
    payload = proposal.payload
    homes = tuple(home + os.sep for home in (root, *targets.user_folders()))
    if "file" in payload and not (path.endswith(".md") and path.startswith(homes)):
        raise RefusedError(f"{path} is not a Markdown file of this repository or of a harness. {_BY_TASK}")
    old = files.read_text(path)
    if any(marker.id == proposal.id for marker in markers.scan(old)[0]):
        return Change(path, old, old)
    if "blame_path" in payload:
        return Change(path, old, _corrected(proposal, path, old))
    if "section" in payload or "\n" in proposal.text:
        new = text.with_block(old, artifacts.marked_content(proposal), payload.get("section"))
        start = next((index for index, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
        return Change(path, old, new, ((proposal.id, new[start : start + len(new) - len(old)]),))
    new, frame = section.with_item(old, proposal.id, artifacts.guidance_text(proposal))
    return Change(path, old, new, ((_SECTION, frame),) if frame else ())


def _corrected(proposal: Proposal, path: str, old: str) -> str:
    payload = proposal.payload
    if "corrected_line" not in payload:
        raise RefusedError(f"It takes judgment to correct line {payload['blame_line']} of {path}. {_BY_TASK}")
    line = (payload["blame_text"], payload["corrected_line"], int(payload["blame_line"]))
    if (new := text.with_corrected_line(old, proposal.id, *line)) is None:
        raise RefusedError(f"Line {payload['blame_line']} of {path} has changed. Run `ax ingest` and try again")
    return new


def apply(store: Store, change: Change, *, is_task: bool = False) -> None:
    """Call it in a transaction, which takes the records back if the file cannot be written."""
    path = change.path
    ignore = os.path.join(os.path.dirname(path), ".gitignore")
    wanted = [path, *change.links, *([ignore] if is_task else [])]
    missing = {above for one in wanted for above in paths.ancestors(one) if not os.path.lexists(above)}
    store.run_many("INSERT OR REPLACE INTO insertion VALUES (?, ?, ?)", [(path, *row) for row in change.insertions])
    if is_task:
        keep_out_of_git(os.path.dirname(path))
    files.write_text(path, change.after)
    for link in change.links:
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(os.path.relpath(os.path.dirname(path), os.path.dirname(link)), link)
    store.run_many("INSERT OR IGNORE INTO made_path VALUES (?)", [(one,) for one in missing if os.path.lexists(one)])


def keep_out_of_git(folder: str) -> None:
    """Tasks and briefs quote the user. A folder that holds other files too is the user's to ignore."""
    is_ours = f"{os.sep}.ax{os.sep}" in folder or not os.path.isdir(folder) or not os.listdir(folder)
    if is_ours and not os.path.lexists(ignore := os.path.join(folder, ".gitignore")):
        files.write_text(ignore, "*\n")


def take_back(store: Store, proposal: Proposal, experiment: Experiment) -> list[str]:
    """Gives the files that changed. A hook or any other file that someone else made from a task is left to them."""
    changed = [path for path in [experiment.task_path] if path and _remove_file(store, path)]
    # A lint deletes the task once it is applied, and leaves its folder.
    for made in store.column("SELECT path FROM made_path WHERE path GLOB '*/' || ? || '.md'", (proposal.id,)):
        if not os.path.lexists(made):
            _forget(store, made)
    path = experiment.artifact_path or ""
    if experiment.state != "task_emitted" and proposal.id in targets.readable_text(path):
        if proposal.form == "guidance":
            changed += [path] if _remove_guidance(store, proposal, path) else []
        elif experiment.mode == "scaffold":
            changed += [path] if _remove_skill(store, experiment, path) else []
    return changed


def _is_made(store: Store, path: str) -> bool:
    return bool(store.value("SELECT 1 FROM made_path WHERE path = ?", (path,)))


def _remove_guidance(store: Store, proposal: Proposal, path: str) -> bool:
    old, payload = files.read_text(path), proposal.payload
    if faults := markers.scan(old)[1]:
        raise RefusedError(f"{path} was left alone. Mend line {faults[0].line} first: {faults[0].message}")
    inserted = dict(store.rows("SELECT marker, text FROM insertion WHERE path = ?", (path,)))
    if "blame_text" in payload:
        new = text.with_line_restored(old, proposal.id, payload["blame_text"], payload.get("corrected_line"))
    elif proposal.id in inserted and inserted[proposal.id] in old:
        new = old.replace(inserted[proposal.id], "", 1)
    else:
        new = section.without_if_empty(text.without_marked(old, proposal.id), inserted.get(_SECTION))
    store.run("DELETE FROM insertion WHERE path = ? AND marker = ?", (path, proposal.id))
    if not new.strip() and _is_made(store, path):
        _remove_if_made(store, path)
    else:
        files.write_text(path, new, backup=False)
    return new != old


def _remove_skill(store: Store, experiment: Experiment, path: str) -> bool:
    folder = os.path.dirname(path)
    if content_id(targets.readable_text(path)) != experiment.artifact_hash:
        raise RefusedError(f"{path} was edited after ax wrote it, so it was left alone. Delete it, then undo again")
    for link in store.column("SELECT path FROM made_path"):
        if os.path.islink(link) and os.path.realpath(link) == os.path.realpath(folder):
            _remove_if_made(store, link)
    _remove_if_made(store, os.path.join(folder, "PLAN.md"))
    return _remove_file(store, path)


def _remove_file(store: Store, path: str) -> bool:
    """A file that is all ax's. What --force replaced comes back."""
    if not os.path.exists(path):
        return False
    if not _is_made(store, path) and (copies := files.copies_of(path)):
        shutil.copyfile(copies[-1], path)
        return True
    os.remove(path)
    _forget(store, path)
    return True


def _remove_if_made(store: Store, path: str) -> None:
    if _is_made(store, path):
        with suppress(FileNotFoundError):
            os.remove(path)
        _forget(store, path)


def _forget(store: Store, path: str) -> None:
    """The folders that were made for a removed file go too, once nothing else is in them."""
    store.run("DELETE FROM made_path WHERE path = :path; DELETE FROM insertion WHERE path = :path", {"path": path})
    folder = os.path.dirname(path)
    if os.path.isdir(folder) and os.listdir(folder) == [".gitignore"]:
        _remove_if_made(store, os.path.join(folder, ".gitignore"))
    elif os.path.isdir(folder) and not os.listdir(folder) and _is_made(store, folder):
        os.rmdir(folder)
        _forget(store, folder)
