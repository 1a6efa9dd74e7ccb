"""Every change that a decision makes to a user's file, and the one way to take it back. The user's own words stay."""

import difflib
import operator
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import takewhile

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.git import git
from axctl.base.records import content_id
from axctl.store.database import Store
from axctl.userfiles import files, markers, section, text

# The marker under which `insertion` keeps what was added to start ax's section.
SECTION = ""


@dataclass(frozen=True)
class FileEdit:
    """A marked text if it has a marker; else a whole file if it has a digest; else a stretch of lines."""

    decision_id: str
    path: str
    # The line or lines that it replaced.
    was: str | None
    became: str
    marker: str | None = None
    # Of the marked lines or the file, as ax left them. None when the lines hold someone else's words too.
    digest: str | None = None


def stored(store: Store, decision_id: str) -> list[FileEdit]:
    return store.all(FileEdit, "SELECT * FROM file_edit WHERE decision_id = ? ORDER BY path", (decision_id,))


def record(store: Store, edit: FileEdit) -> None:
    store.run("INSERT OR REPLACE INTO file_edit VALUES (?, ?, ?, ?, ?, ?)", astuple(edit))


def diff_of(name: str, before: str | None, after: str | None, context: int = 3) -> str:
    """None stands for no file."""
    old, new = (side.removesuffix("\n").split("\n") if side else [] for side in (before, after))
    names = (os.devnull if side is None else name for side in (before, after))
    return "\n".join(difflib.unified_diff(old, new, next(names), next(names), n=context, lineterm=""))


def keep_out_of_git(folder: str) -> None:
    """Tasks and briefs quote the user. A folder that holds other files too is the user's to ignore."""
    is_ours = f"{os.sep}.ax{os.sep}" in folder or not os.path.isdir(folder) or not os.listdir(folder)
    if is_ours and not os.path.lexists(ignore := os.path.join(folder, ".gitignore")):
        files.write_text(ignore, "*\n")


class Changes:
    """Planned first, so that a refusal changes nothing and a dry run has the diff. `commit` makes them."""

    def __init__(self, store: Store, *, force: bool = False) -> None:
        self.store, self.force = store, force
        # What the user should know of a file that was left.
        self.notes: list[str] = []
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str | None] = {}
        self._steps: list[Callable[[], object]] = []

    @property
    def paths(self) -> list[str]:
        return [path for path, after in self._after.items() if after != self._before[path]]

    @property
    def diff(self) -> str:
        return "\n".join(diff_of(path, self._before[path], self._after[path]) for path in self.paths)

    def read(self, path: str) -> str:
        return (self._after[path] or "") if path in self._after else files.read_text(path)

    def exists(self, path: str) -> bool:
        return self._after[path] is not None if path in self._after else os.path.lexists(path)

    def later(self, step: Callable[[], object]) -> None:
        self._steps.append(step)

    def commit(self) -> None:
        """Call it in a transaction, which takes the records back if a file cannot be written."""
        for step in self._steps:
            step()

    def _plan(self, path: str, content: str | None, step: Callable[[], object]) -> None:
        if content is None and os.path.lexists(path):
            files.check_removable(path)
        elif content is not None and content != self.read(path):
            files.check_writable(path)
        if path not in self._before:
            self._before[path] = files.readable_text(path) if os.path.exists(path) else None
        self._after[path] = content
        self.later(step)

    def write(self, path: str, content: str, *, links: Iterable[str] = (), is_private: bool = False) -> None:
        """`links` lead to its folder, for harnesses that look elsewhere. A private file is kept out of git."""
        self._plan(path, content, partial(self._write, path, content, tuple(links), is_private))

    def _write(self, path: str, content: str, links: tuple[str, ...], is_private: bool) -> None:
        folder = os.path.dirname(path)
        wanted = [path, *links, *([os.path.join(folder, ".gitignore")] if is_private else [])]
        missing = {above for one in wanted for above in paths.ancestors(one) if not os.path.lexists(above)}
        if is_private:
            keep_out_of_git(folder)
        files.write_text(path, content)
        for link in links:
            files.link_folder(link, folder)
        made = [(one,) for one in missing if os.path.lexists(one)]
        self.store.run_many("INSERT OR IGNORE INTO made_path VALUES (?)", made)

    def put(self, edit: FileEdit, content: str, links: Iterable[str] = ()) -> None:
        self.write(edit.path, content, links=links)
        self.later(partial(record, self.store, edit))

    def put_stretch(self, decision_id: str, path: str, content: str) -> None:
        was, became = _stretches(self.read(path), content) if self.exists(path) else (None, content)
        self.put(FileEdit(decision_id, path, was, became), content)

    def note_insertion(self, path: str, marker: str, added: str) -> None:
        """What went in besides the marked text, so that exactly that comes out."""
        self.later(partial(self.store.run, "INSERT OR REPLACE INTO insertion VALUES (?, ?, ?)", (path, marker, added)))

    def reword(self, edit: FileEdit, words: str) -> str | None:
        """Gives the marked lines as they become; None when the file does not hold ax's words."""
        old = self.read(edit.path)
        marked = _marked(old, edit)
        if not marked:
            self._refuse_to_strand(edit)
        if not marked or edit.was is not None or not (new := text.reworded(old, marked.id, edit.became, words)):
            return None
        content = next(one.content for one in markers.scan(new)[0] if one.id == marked.id)
        # A line that the user has added to does not become ax's by being reworded.
        digest = content_id(content) if content_id(marked.content) == edit.digest else None
        self.put(replace(edit, became=words, digest=digest), new)
        sql = "UPDATE insertion SET text = replace(text, ?, ?) WHERE path = ? AND marker = ?"
        self.later(partial(self.store.run, sql, (marked.content, content, edit.path, marked.id)))
        return content

    def take_back(self, decision_id: str) -> None:
        # A file that the decision made goes last, so that no text is ever in neither.
        for edit in sorted(stored(self.store, decision_id), key=lambda one: one.was is None):
            (self._unmark if edit.marker else self._remove_skill if edit.digest else self._restore_stretch)(edit)
        self.later(partial(self.store.run, "DELETE FROM file_edit WHERE decision_id = ?", (decision_id,)))

    def _restore_stretch(self, edit: FileEdit) -> None:
        if (old := self.read(edit.path)).count(edit.became) != 1:
            copy = "".join(
                f" ax's copy from before its last change is {one}." for one in files.copies_of(edit.path)[-1:]
            )
            raise RefusedError(f"Those lines of {edit.path} have changed since the fix, so nothing was undone.{copy}")
        if edit.was is None and old == edit.became:
            self._plan(edit.path, None, partial(self._delete, edit.path))
        else:
            self.write(edit.path, old.replace(edit.became, edit.was or ""))

    def _unmark(self, edit: FileEdit) -> None:
        path, old = edit.path, self.read(edit.path)
        if f"ax:{edit.marker}" in old and (faults := markers.scan(old)[1]):
            raise RefusedError(f"{path} was left alone. Mend line {faults[0].line} first: {faults[0].message}")
        if not (marked := _marked(old, edit)):
            self._refuse_to_strand(edit)
            return
        inserted = dict(self.store.rows("SELECT marker, text FROM insertion WHERE path = ?", (path,)))
        is_as_left = content_id(marked.content) == edit.digest and not text.is_continued(old, marked.id)
        if edit.was is not None:
            new = text.with_line_restored(old, marked.id, edit.was, edit.became)
        elif marked.id in inserted and inserted[marked.id] in old:
            new = old.replace(inserted[marked.id], "", 1)
        elif is_as_left or text.says_only(old, marked.id, edit.became):
            new = section.without_if_empty(text.without_marked(old, marked.id), inserted.get(SECTION))
        else:
            new = text.with_line_restored(old, marked.id, "", None)
            self.notes.append(f"You changed the line at {path}:{marked.line}, so it stays. Only ax's marker is gone.")
        self.later(partial(self.store.run, "DELETE FROM insertion WHERE path = ? AND marker = ?", (path, marked.id)))
        if not new.strip() and self._is_made(path):
            self._plan(path, None, partial(self._delete, path))
        else:
            self._plan(path, new, partial(files.write_text, path, new, backup=False))

    def _refuse_to_strand(self, edit: FileEdit) -> None:
        root = paths.checkout_root(os.path.dirname(edit.path))
        if not root or self.force:
            return
        name = os.path.relpath(os.path.realpath(edit.path), os.path.realpath(root))
        here = git(root, "symbolic-ref", "--short", "HEAD")
        branches = (git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads") or "").split()
        others = [branch for branch in branches if branch != here]
        search = ("grep", "-nF", "-e", f"/ax:{edit.marker}")
        # One that this branch has committed too was taken out here on purpose.
        if others and not git(root, *search, "HEAD", "--", name) and (found := git(root, *search, *others, "--", name)):
            branch, _, rest = found.partition(f":{name}:")
            raise RefusedError(
                f"The line is at {name}:{rest.partition(':')[0]} on the branch {branch}, and not on this one. "
                "Switch to that branch and try again, or leave it there with `erase --force` or `undo --force`"
            )

    def _remove_skill(self, edit: FileEdit) -> None:
        if not self.exists(edit.path):
            return
        if content_id(self.read(edit.path)) != edit.digest:
            raise RefusedError(
                f"{edit.path} was edited after ax wrote it, so it was left alone. Delete it, then undo again"
            )
        folder = os.path.dirname(edit.path)
        for made in self.store.column("SELECT path FROM made_path"):
            is_link = os.path.islink(made) and os.path.realpath(made) == os.path.realpath(folder)
            if is_link or made == os.path.join(folder, "PLAN.md"):
                self.later(partial(self._delete, made))
        self.remove(edit.path)

    def remove(self, path: str) -> None:
        """A file that is all ax's. What --force replaced comes back."""
        if os.path.exists(path) and not self._is_made(path) and (copies := files.copies_of(path)):
            self._plan(path, files.readable_text(copies[-1]), partial(shutil.copyfile, copies[-1], path))
        else:
            self._plan(path, None, partial(self._delete, path))

    def _is_made(self, path: str) -> bool:
        return bool(self.store.value("SELECT 1 FROM made_path WHERE path = ?", (path,)))

    def _delete(self, path: str) -> None:
        """The folders that were made for it go too, once nothing else is in them."""
        with suppress(FileNotFoundError):
            (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)
        self.store.run(
            "DELETE FROM made_path WHERE path = :path; DELETE FROM insertion WHERE path = :path", {"path": path}
        )
        folder = os.path.dirname(path)
        left = os.listdir(folder) if os.path.isdir(folder) else None
        last = os.path.join(folder, ".gitignore") if left == [".gitignore"] else folder if left == [] else None
        if last and self._is_made(last):
            self._delete(last)


def _marked(content: str, edit: FileEdit) -> markers.Marker | None:
    return next((one for one in markers.scan(content)[0] if one.id == edit.marker), None)


def _stretches(before: str, after: str) -> tuple[str, str]:
    """The lines that change, before and after, with some on each side to find them again by."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    for context in (1, 3, len(new)):
        start, end = max(head - context, 0), max(tail - context, 0)
        was, became = "".join(old[start : len(old) - end]), "".join(new[start : len(new) - end])
        if after.count(became) == 1:
            break
    return was, became


def _shared(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, old, new)))
