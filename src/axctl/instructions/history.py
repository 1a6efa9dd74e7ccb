"""When a rule was written, from git."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from axctl.base import clock, git
from axctl.harnesses.instruction_files import text_of
from axctl.instructions.prose import Document, words_in

_SEPARATOR = "\x01"
_MOST_VERSIONS = 1_000
_NOTHING = Document("")


@dataclass(frozen=True)
class Dates:
    # The first commit that adds the rule, on any branch, and its author's date. None when git has none.
    commit: str | None
    written: str | None
    # When it last reached this branch. Without a commit, when its file last changed.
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
        """Oldest first. The options leave nothing to the user's git settings."""
        raw = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-follow", "--root", f"--format={_SEPARATOR}%H {time}")
        names = [f":(literal){name}" for name in self._names]
        listed = git.log(self._root, *raw, *revisions, "--", *names) if names else None
        found = []
        for entry in (listed or "").split(_SEPARATOR)[:0:-1]:
            heading, *fields = entry.split("\0")
            commit, seconds = heading.split()
            for change, name in zip(fields[::2], fields[1::2], strict=False):
                found.append(_Version(git.time_of(seconds), commit, name, *change.split()[2:4]))
        return found

    @cached_property
    def _authored(self) -> list[_Version]:
        found = self._versions("%at", "--full-history", "--no-merges", "HEAD", "--branches", "--remotes")
        return sorted(found, key=lambda version: version.ts)[:_MOST_VERSIONS]

    @cached_property
    def _merged(self) -> list[_Version]:
        return self._versions("%ct", "--first-parent", "--diff-merges=first-parent", "HEAD")[-_MOST_VERSIONS:]

    @cached_property
    def _documents(self) -> dict[str, Document]:
        blobs = "\n".join(
            {blob for one in (*self._authored, *self._merged) for blob in (one.before, one.after) if blob.strip("0")}
        )
        printed = git.git(self._root, "cat-file", f"--batch={_SEPARATOR}%(objectname)", stdin=blobs) or ""
        return {blob: Document(text) for blob, _, text in (one.partition("\n") for one in printed.split(_SEPARATOR))}

    @cached_property
    def _today(self) -> dict[str, Document]:
        places = ((name, os.path.join(self._root, name)) for name in self._names)
        return {name: _NOTHING if os.path.islink(path) else Document(text_of(path)) for name, path in places}

    def changed_at(self, name: str) -> str | None:
        return next((one.ts for one in reversed(self._merged) if one.name == name), None)

    def dates(self, path: str, token: str, states: Callable[[Document], bool]) -> Dates:
        """Of the rule that names `token`. `states` says whether a version that has those words has the rule."""
        name, words = os.path.relpath(path, self._root), words_in(token)
        if name not in self._names:
            return Dates(None, None, _changed_at(path))

        def holds(document: Document) -> bool:
            return words <= document.words and states(document)

        def adds(one: _Version) -> bool:
            """A commit that was rebased onto the rule holds it, and may have an earlier date, but did not add it."""
            after, before = (self._documents.get(blob, _NOTHING) for blob in (one.after, one.before))
            return one.name in names and holds(after) and not holds(before)

        # A rule that another file has lost was moved from there. One that it still has was told to other agents.
        names = {name, *(other for other, document in self._today.items() if not holds(document))}
        authored, merged = (next(filter(adds, one), None) for one in (self._authored, self._since_gap(names, words)))
        in_force = merged.ts if merged else _changed_at(path)
        first = authored or merged
        return Dates(first.commit, min(first.ts, in_force), in_force) if first else Dates(None, None, in_force)

    def _since_gap(self, names: set[str], words: set[str]) -> list[_Version]:
        """This branch's versions since the last commit that left no file with the words: a rule may be put back."""
        own, having, start = [one for one in self._merged if one.name in names], set[str](), 0
        for at, one in enumerate(own):
            if not having and (not at or own[at - 1].commit != one.commit):
                start = at
            having.discard(one.name)
            if words <= self._documents.get(one.after, _NOTHING).words:
                having.add(one.name)
        return own[start:] if having else []


def _changed_at(path: str) -> str:
    return clock.normalize(os.path.getmtime(path)) or clock.now()
