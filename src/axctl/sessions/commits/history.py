"""A clone's commits and worktrees."""

import os
from contextlib import suppress
from typing import NamedTuple

from axctl.base import clock
from axctl.base.git import git, log, time_of
from axctl.base.records import content_id
from axctl.base.redaction import storable
from axctl.harnesses.reading.source import walk_files

_LONGEST_BODY = 8000
_FIELDS = ("%H", "%P", "%at", "%ae", "%s", "%b")
_MAKES_COMMIT = ("commit", "cherry-pick", "revert", "am:")


class FileChange(NamedTuple):
    file: str
    # None for a binary file.
    additions: int | None
    deletions: int | None


class Commit(NamedTuple):
    sha: str
    parent_sha: str | None
    ts: str
    author_email: str
    subject: str
    body: str
    files: list[FileChange]


class Worktree(NamedTuple):
    path: str
    head_sha: str | None
    branch: str | None
    is_dirty: bool | None


class Survey(NamedTuple):
    worktrees: list[Worktree]
    # The commits on local branches and detached heads, without merges.
    shas: list[str]
    default_branch: str | None = None
    user_email: str | None = None


def stamp(git_directory: str) -> str:
    """Changes when a branch, a HEAD or the settings do. It starts no program."""
    worktrees = os.path.join(git_directory, "worktrees")
    names = ["HEAD", "config", "packed-refs", "shallow", "reftable/tables.list"]
    for worktree in sorted(os.listdir(worktrees)) if os.path.isdir(worktrees) else ():
        names += [f"worktrees/{worktree}/{name}" for name in ("HEAD", "gitdir", "reftable/tables.list")]
    seen = []
    for name in (*names, *walk_files(os.path.join(git_directory, "refs", "heads"))):
        with suppress(OSError):
            status = os.stat(os.path.join(git_directory, name))
            seen.append((name, status.st_ino, status.st_size, status.st_mtime_ns))
    return content_id(*seen)


def _worktrees(root: str) -> list[Worktree]:
    """The clone's checkouts that are on the disk."""
    found: list[Worktree] = []
    for block in (git(root, "worktree", "list", "--porcelain") or "").split("\n\n"):
        fields = {name: value for name, _, value in (line.partition(" ") for line in block.split("\n"))}
        if "worktree" in fields and "bare" not in fields:
            # A submodule's checkout is listed as its git directory.
            is_separate = not found and not os.path.exists(os.path.join(fields["worktree"], ".git"))
            path = root if is_separate else os.path.realpath(fields["worktree"])
            head = fields["HEAD"] if fields.get("HEAD", "").strip("0") else None
            branch = fields.get("branch", "").removeprefix("refs/heads/") or None
            if os.path.exists(os.path.join(path, ".git")):
                found.append(Worktree(path, head, branch, is_dirty(path) if head else None))
    return found


def is_dirty(root: str) -> bool | None:
    status = git(root, "status", "--porcelain", "--ignore-submodules=dirty")
    return None if status is None else bool(status)


def _default_branch(root: str) -> str | None:
    names = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")
    listed = git(root, "for-each-ref", "--format=%(symref:lstrip=3) %(refname:lstrip=2)", *names) or ""
    pairs = [line.split(" ") for line in listed.splitlines()]
    return next((target for target, _ in pairs if target), None) or next((name for _, name in pairs), None)


def survey(root: str, since: str) -> Survey | None:
    """None when git fails."""
    worktrees = _worktrees(root)
    heads = {tree.head_sha for tree in worktrees if tree.head_sha}
    oldest = max(0, int(clock.parse(since).timestamp()))
    listed = git(root, "rev-list", "--no-merges", f"--max-age={oldest}", "--branches", *heads, "--")
    if listed is None:
        return None
    if not (listed or heads):
        return Survey(worktrees, [])
    return Survey(worktrees, listed.split(), _default_branch(root), git(root, "config", "user.email"))


def made_in(root: str) -> list[str]:
    """The commits that a checkout's reflog says were made in it."""
    entries = (line.partition(" ") for line in (log(root, "-g", "--format=%H %gs", "HEAD", "--") or "").split("\n"))
    return [sha for sha, _, action in entries if action.startswith(_MAKES_COMMIT) or "(pick)" in action]


def author_times(root: str, shas: list[str]) -> dict[str, str]:
    """By full sha. Git still knows a commit for some weeks after it was amended or rebased away."""
    listed = log(root, "--no-walk", "--ignore-missing", "--format=%H %at", "--stdin", stdin="\n".join(shas) + "\n")
    return {sha: time_of(seconds) for sha, seconds in map(str.split, (listed or "").splitlines())}


def commits(root: str, shas: list[str]) -> list[Commit] | None:
    """None when git fails."""
    options = ("--no-walk=unsorted", "--stdin", "-z", "--root", "--format=" + "%x00".join(_FIELDS))
    given = "\n".join(shas) + "\n"
    if (listed := log(root, *options, "--numstat", "-M", stdin=given)) is not None:
        return _parse(listed, set(shas), has_counts=True)
    # A partial clone has the names of old files, but not their lines.
    listed = log(root, *options, "--name-only", "--no-renames", stdin=given)
    return None if listed is None else _parse(listed, set(shas), has_counts=False)


def _parse(listed: str, shas: set[str], *, has_counts: bool) -> list[Commit]:
    found: list[Commit] = []
    fields = iter(listed.split("\0"))
    for field in fields:
        if (field := field.removeprefix("\n")) in shas:
            parents, seconds, email, subject, body = (next(fields, "") for _ in _FIELDS[1:])
            message = storable(subject, _LONGEST_BODY), storable(body.strip(), _LONGEST_BODY)
            found.append(Commit(field, parents.partition(" ")[0] or None, time_of(seconds), email, *message, []))
        elif field:
            added, deleted, name = field.split("\t", 2) if has_counts else ("-", "-", field)
            if not name:
                _old_name, name = next(fields), next(fields)
            counts = (int(count) if count.isdigit() else None for count in (added, deleted))
            found[-1].files.append(FileChange(name, *counts))
    return found
