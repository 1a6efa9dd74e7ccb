"""A checkout's branches, read from git's own files. Hooks load this, so it imports little and runs no git."""

import os

from axctl.base import paths

# Branches that outlive any one piece of work.
LONG_LIVED = frozenset(
    "HEAD main master trunk default develop development dev devel next canary staging stable production prod".split()
)
_MOVING = "\tcheckout: moving from "
_RENAMED = "\tBranch: renamed refs/heads/"
_MOST_READ = 2**20


def _text(*parts: str) -> str:
    """The end of a file, or nothing."""
    path = os.path.join(*parts)
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _MOST_READ))
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""


def _own_directory(root: str) -> str:
    return os.path.join(root, _text(root, ".git").removeprefix("gitdir:").strip() or ".git")


def _pointed_at(prefix: str, *parts: str) -> str | None:
    return _printable(_text(*parts).partition(prefix)[2]) or None


def _printable(text: str) -> str:
    """A path keeps bytes that are not UTF-8, but a branch's name is stored and shown."""
    return os.fsencode(text).decode(errors="replace")


def current(directory: str) -> str | None:
    """The branch that is checked out, or being rebased. None outside git, and on a detached head."""
    if not (root := paths.checkout_root(directory)):
        return None
    own = _own_directory(root)
    names = (_pointed_at("refs/heads/", own, name) for name in ("HEAD", "rebase-merge/head-name"))
    if (name := next(filter(None, names), None)) != ".invalid":
        return name
    # A repository that keeps its refs in a reftable has only this stand-in for a head.
    from axctl.base.git import git

    return git(root, "branch", "--show-current") or None


def shared_directory(root: str) -> str:
    """The git directory that a checkout shares with its worktrees."""
    own = _own_directory(root)
    return os.path.realpath(os.path.join(own, _text(own, "commondir")))


def remote_default(root: str) -> str | None:
    return _pointed_at("refs/remotes/origin/", shared_directory(root), "refs/remotes/origin/HEAD")


def has_commits(root: str, branch: str) -> bool:
    """Whether its reflog shows a commit that was made on it."""
    return "\tcommit" in _text(shared_directory(root), "logs/refs/heads", branch)


def topic(branch: str | None, default: str | None = None) -> str | None:
    """The branch, when it is for one piece of work."""
    return None if branch in LONG_LIVED or branch == default else branch


def is_same(one: str | None, other: str | None) -> bool:
    """Where either is not known, only a long-lived branch can be the other."""
    return one == other if one and other else not topic(one or other)


def moves(root: str) -> list[tuple[int, str | None, str | None]]:
    """When a checkout changed its branch, from which and to which, oldest first. None is a detached head."""
    found = []
    for line in _printable(_text(_own_directory(root), "logs", "HEAD")).split("\n"):
        who, _, move = line.replace(_RENAMED, _MOVING).partition(_MOVING)
        before, _, after = move.replace(" to refs/heads/", " to ").partition(" to ")
        if after and (seconds := "".join(who.split()[-2:-1])).isdigit():
            found.append((int(seconds), _named(before), _named(after)))
    return found


def _named(revision: str) -> str | None:
    is_commit = len(revision) >= 7 and not revision.strip("0123456789abcdef")
    return None if is_commit or "~" in revision or "^" in revision else revision
