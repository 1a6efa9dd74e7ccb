"""When a rule was written, from git."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from axctl.base import clock, git
from axctl.harnesses.instruction_files import text_of

_SEPARATOR = "\x01"
_MOST_VERSIONS = 1_000


@dataclass(frozen=True)
class Dates:
    # The first commit that adds the rule, on any branch, and its author's date. None when git has none.
    commit: str | None
    written: str | None
    # When it reached this branch. Without a commit, when its file last changed.
    in_force: str


class _Version(NamedTuple):
    ts: str
    commit: str
    name: str
    # The ids of its content.
    before: str
    after: str


class FileHistory:
    """The versions of a checkout's instruction files."""

    def __init__(self, root: str, names: Sequence[str]) -> None:
        self._root, self._names = root, names

    def _versions(self, time: str, *revisions: str) -> list[_Version]:
        raw = ("--raw", "--no-abbrev", "--no-renames", "--root", f"--format={_SEPARATOR}%H {time}")
        names = [f":(literal){name}" for name in self._names]
        listed = git.log(self._root, *raw, *revisions, "--", *names) if names else None
        found = []
        for entry in (listed or "").split(_SEPARATOR)[:0:-1]:
            commit, seconds = entry.split()[:2]
            changes = (line.split(None, 5) for line in entry.split("\n") if line.startswith(":"))
            found += [_Version(git.time_of(seconds), commit, name, old, new) for _, _, old, new, _, name in changes]
        return sorted(found, key=lambda version: version.ts)[:_MOST_VERSIONS]

    @cached_property
    def _authored(self) -> list[_Version]:
        return self._versions("%at", "--full-history", "HEAD", "--branches", "--remotes")

    @cached_property
    def _merged(self) -> list[_Version]:
        return self._versions("%ct", "--first-parent", "-m", "HEAD")

    @cached_property
    def _texts(self) -> dict[str, str]:
        blobs = "\n".join(
            {blob for one in (*self._authored, *self._merged) for blob in (one.before, one.after) if blob.strip("0")}
        )
        printed = git.git(self._root, "cat-file", f"--batch={_SEPARATOR}%(objectname)", stdin=blobs) or ""
        return dict(entry.partition("\n")[::2] for entry in printed.split(_SEPARATOR))

    def dates(self, path: str, holds: Callable[[str], bool]) -> Dates:
        """`holds` says whether a version of a file has the rule."""
        name = os.path.relpath(path, self._root)
        # A rule that another file has lost was moved from there. One that it still has was told to other agents.
        others = ((one, os.path.join(self._root, one)) for one in self._names)
        names = {name, *(one for one, other in others if os.path.islink(other) or not holds(text_of(other)))}
        has_it = cache(lambda blob: holds(self._texts.get(blob, "")))
        # A commit that was rebased onto the rule holds it, and may have an earlier date, but did not add it.
        authored, merged = (
            next((one for one in versions if one.name in names and has_it(one.after) and not has_it(one.before)), None)
            for versions in ((self._authored, self._merged) if name in self._names else ((), ()))
        )
        if first := authored or merged:
            in_force = merged.ts if merged else _changed_at(path)
            return Dates(first.commit, min(first.ts, in_force), in_force)
        return Dates(None, None, _changed_at(path))


def _changed_at(path: str) -> str:
    return clock.normalize(os.path.getmtime(path)) or clock.now()
