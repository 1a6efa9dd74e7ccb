"""A checkout's branch and uncommitted changes."""

from dataclasses import dataclass

from axctl.base.errors import AxError
from axctl.base.git import git

_STATUSES = {"M": "modified", "A": "added", "D": "deleted", "R": "renamed", "C": "copied", "U": "conflicted"}


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: str
    staged: bool
    untracked: bool


@dataclass(frozen=True)
class GitState:
    root: str
    branch: str | None
    head: str | None
    dirty: bool
    changes: list[ChangedFile]
    total_changes: int


def git_state(root: str) -> GitState:
    if (listed := git(root, "status", "--porcelain", "-z", "--untracked-files=all")) is None:
        raise AxError(f"`git status` fails in {root}")
    changes, fields = [], iter(listed.split("\0")[:-1])
    for field in fields:
        code, path = field[:2], field[3:]
        if "R" in code or "C" in code:
            next(fields)  # The old name.
        status = "untracked" if code == "??" else _STATUSES.get("U" if "U" in code else code.strip()[0], "modified")
        changes.append(ChangedFile(path, status, code[0] not in " ?", code == "??"))
    branch, head = git(root, "branch", "--show-current") or None, git(root, "rev-parse", "--verify", "-q", "HEAD")
    return GitState(root, branch, head, bool(changes), changes, len(changes))


def default_branch(root: str) -> str | None:
    if remote := git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        return remote.removeprefix("origin/")
    usual = (name for name in ("main", "master", "trunk") if git(root, "rev-parse", "--verify", f"refs/heads/{name}"))
    return next(usual, None) or git(root, "branch", "--show-current") or None
