"""Asking the `git` program about a checkout."""

import os
import subprocess
from typing import NamedTuple

from axctl import clock
from axctl.rules.remotes import normalized_remote

_TIMEOUT_SECONDS = 120


def git(directory: str, *arguments: str) -> str | None:
    """The output of a read-only git command; None when it fails or git is missing."""
    # A hook may inherit GIT_DIR from its caller, and a repository's config may name a monitor program.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", directory, *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").rstrip("\n") if done.returncode == 0 else None


def log(directory: str, *arguments: str) -> str | None:
    """`git log`, whatever the user's or the repository's settings say about its output and its helper programs."""
    fixed = ("--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", "--no-notes", "--encoding=UTF-8")
    return git(directory, "log", *fixed, *arguments)


def time_of(epoch_seconds: str) -> str:
    return (epoch_seconds.isdigit() and clock.normalize(int(epoch_seconds))) or "1970-01-01T00:00:00.000Z"


class Identity(NamedTuple):
    remote: str | None
    root_commit: str | None
    shared_directory: str

    @property
    def names(self) -> list[str]:
        """What identifies the repository, strongest first."""
        names = [("remote", self.remote), ("root", self.root_commit), ("directory", self.shared_directory)]
        return [f"{kind}:{value}" for kind, value in names if value]


def shared_directory(root: str) -> str:
    """The git directory that a checkout shares with its worktrees."""
    directory = os.path.join(root, ".git")
    if os.path.isfile(directory):
        directory = os.path.join(root, git(root, "rev-parse", "--git-common-dir") or ".git")
    return os.path.realpath(directory)


def identify(root: str) -> Identity:
    listed = git(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = {name: url for name, _, url in (line.partition(" ") for line in listed.splitlines())}
    remote = normalized_remote(urls.get("remote.origin.url") or next(iter(urls.values()), ""))
    roots = "" if remote else git(root, "rev-list", "--max-parents=0", "HEAD") or ""
    return Identity(remote, min(roots.split(), default=None), shared_directory(root))
