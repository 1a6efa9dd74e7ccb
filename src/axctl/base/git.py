"""Asking the `git` program about a checkout."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from axctl.base import clock
from axctl.base.branches import shared_directory
from axctl.base.git_command import attempt
from axctl.base.git_command import git as git
from axctl.base.remotes import normalized_remote

T = TypeVar("T")
Answer = TypeVar("Answer")

_ASKED_AT_ONCE = 4


def refusal(root: str) -> str | None:
    """Why git will not read a checkout, and what to do. ax does not overrule git's distrust of a directory."""
    has_worked, said = attempt(root, "rev-parse", "--git-dir")
    if has_worked:
        return None
    if "safe.directory" in said:
        command = f"git config --global --add safe.directory {shlex.quote(root)}"
        return f"git will not read {root}, which another user owns. If you trust it, run `{command}`"
    return f"git cannot read {root}: {said.splitlines()[0].removeprefix('fatal: ') if said else 'it gave no reason'}"


def ask_each(question: Callable[[T], Answer], subjects: Sequence[T]) -> Iterator[tuple[T, Answer]]:
    """Asking git is mostly waiting, so several checkouts are asked at once."""
    if subjects:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_ASKED_AT_ONCE) as pool:
            yield from zip(subjects, pool.map(question, subjects), strict=True)


def log(directory: str, *arguments: str, stdin: str = "") -> str | None:
    """`git log`, whatever the user's or the repository's settings say about its output and its helper programs."""
    fixed = ("--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", "--no-notes", "--encoding=UTF-8")
    return git(directory, "log", *fixed, *arguments, stdin=stdin)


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


def identify(root: str) -> Identity:
    listed = git(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = {name: url for name, _, url in (line.partition(" ") for line in listed.splitlines())}
    remote = normalized_remote(urls.get("remote.origin.url") or next(iter(urls.values()), ""))
    return Identity(remote, None if remote else root_commit(root), shared_directory(root))


def root_commit(root: str) -> str | None:
    return min((git(root, "rev-list", "--max-parents=0", "HEAD", "--") or "").split(), default=None)
