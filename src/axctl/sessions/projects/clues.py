"""What stored calls show about where they ran, and about the repository there."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.base.remotes import normalized_remote
from axctl.base.text import without_escapes
from axctl.sessions.projects import folders
from axctl.shell.commands import head
from axctl.shell.tokens import segments, unquote
from axctl.store.database import Store
from axctl.store.stages import CHANGED

# Raise it when a rule about projects changes, and every stored session is placed again.
VERSION = 1
_MOST_COMMITS_PER_CALL = 5
_LEADING_CD = lazy_pattern(r"""\(?\s*cd\s+("[^"$`]+"|'[^']+'|[^\s;&|$`"']+)\s*(?:&&|;|\n)""")
_PUSHED_TO = lazy_pattern(r"^To (\S+)\s*$", re.MULTILINE)
_FETCHED_FROM = lazy_pattern(r"^From (\S+)\s*$", re.MULTILINE)
_MOVED_TO = lazy_pattern(r"use the new location:\s+remote:\s+(\S+)|warning: redirecting to (\S+)")
_ORIGIN = lazy_pattern(r"^(?:origin\s+(\S+) \(fetch\)|(\S+))\s*$", re.MULTILINE)
_PULL_REQUEST = lazy_pattern(r"^(https?://\S+?)(?:/pull|/-/merge_requests)/\d+\s*$", re.MULTILINE)
_LISTED_WORKTREE = lazy_pattern(r"^(\S.*?) +(?:[0-9a-f]{7,} [\[(]|\(bare\))", re.MULTILINE)
_MADE_COMMIT = lazy_pattern(r"^\[[^\]\n]{1,300} ([0-9a-f]{7})[0-9a-f]*\] (.+)", re.MULTILINE)
_LOGGED_COMMIT = lazy_pattern(r"^([0-9a-f]{7})[0-9a-f]* (?:\([^)\n]*\) )?(.+)", re.MULTILINE)


class Clue(NamedTuple):
    directory: str
    # The value of `remote`, and of the `origin` that a harness recorded, is a remote;
    # for `moved` the old one and the new; for `worktree` a directory in another checkout;
    # for a `commit` made there and for its `history`, a short sha and the subject.
    kind: str
    value: str


class _Run(NamedTuple):
    """One command of a line, with the whole line's output."""

    directory: str
    arguments: list[str]
    output: str

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]


def _remotes(run: _Run, urls: list[str]) -> Iterator[Clue]:
    """A line that shows several remotes does not say which is whose."""
    if len(found := set(filter(None, map(normalized_remote, urls)))) == 1:
        yield Clue(run.directory, "remote", remote := found.pop())
        if (moved := _MOVED_TO.search(run.output)) and (new := normalized_remote(moved[1] or moved[2])):
            yield Clue(run.directory, "moved", f"{remote} {new}")


def _pushed(run: _Run) -> Iterator[Clue]:
    if not any(map(normalized_remote, run.operands[:1])):
        yield from _remotes(run, _PUSHED_TO.findall(run.output))


def _fetched(run: _Run) -> Iterator[Clue]:
    if run.operands[:1] in ([], ["origin"]):
        yield from _remotes(run, _FETCHED_FROM.findall(run.output))


def _asked_for_remote(run: _Run) -> Iterator[Clue]:
    if run.operands in ([], ["get-url", "origin"], ["remote.origin.url"]):
        urls = [listed or bare for listed, bare in _ORIGIN.findall(run.output)]
        yield from _remotes(run, [url for url in urls if "@" in url or "://" in url])


def _opened_pull_request(run: _Run) -> Iterator[Clue]:
    if run.operands[:1] == ["create"] and not any(word.startswith(("-R", "--repo")) for word in run.arguments):
        yield from _remotes(run, _PULL_REQUEST.findall(run.output))


def _worktrees(run: _Run) -> Iterator[Clue]:
    if run.operands[:1] == ["list"]:
        named = _LISTED_WORKTREE.findall(run.output)
        yield from (Clue(run.directory, "worktree", main) for main in named[:1])
        yield from (Clue(path, "worktree", named[0]) for path in named[1:])
    elif run.operands[:1] in (["add"], ["remove"]) and "fatal:" not in run.output:
        words = zip(run.arguments[1:], run.arguments, strict=False)
        named = [word for word, before in words if word[:1] != "-" and before not in ("-b", "-B", "--reason")]
        if named and (path := _joined(run.directory, named[0])):
            yield Clue(path, "worktree", run.directory)


def _commits(kind: str, pattern: re.Pattern[str]) -> Callable[[_Run], Iterator[Clue]]:
    def read(run: _Run) -> Iterator[Clue]:
        for sha, subject in pattern.findall(run.output)[:_MOST_COMMITS_PER_CALL]:
            yield Clue(run.directory, kind, f"{sha} {subject.strip()}")

    return read


_READERS = {
    "git push": _pushed,
    "git fetch": _fetched,
    "git pull": _fetched,
    "git remote": _asked_for_remote,
    "git config": _asked_for_remote,
    "gh pr": _opened_pull_request,
    "git worktree": _worktrees,
    "git commit": _commits("commit", _MADE_COMMIT),
    "git log": _commits("history", _LOGGED_COMMIT),
}


def _joined(directory: str, path: str) -> str | None:
    """None when only the shell could tell."""
    if path == "-" or any(character in path for character in "$`*\0"):
        return None
    if path == "~" or path.startswith("~/"):
        path = paths.home() + path[1:]
    return posixpath.normpath(path if folders.is_rooted(path) else f"{directory}/{path}")


def _clues(directory: str | None, command: str, output: str) -> list[Clue]:
    runs: list[tuple[str, str | None, list[str]]] = []
    for segment in segments(command):
        words, program = segment.words, head(segment.words)[:2]
        if program[:1] in (["cd"], ["pushd"]):
            directory = directory and _joined(directory, words[1] if len(words) > 1 else "~")
        elif (name := " ".join(program)) in _READERS:
            start = words.index(program[1])
            elsewhere = words[words.index("-C") + 1] if "-C" in words[:start] else "."
            runs.append((name, directory and _joined(directory, elsewhere), words[start + 1 :]))
    # The output of commands in several directories cannot be told apart.
    if len({where for _, where, _ in runs}) != 1:
        return []
    output = without_escapes(output)
    return [clue for name, where, rest in runs if where for clue in _READERS[name](_Run(where, rest, output))]


_CALLS = (
    f"SELECT {{}} FROM session CROSS JOIN tool_call AS call ON session_id = session.id WHERE session.id IN {CHANGED}"
)
_DIRECTORY = "coalesce(call.cwd, session.cwd)"
_ELSEWHERE = (
    _CALLS.format(f"session_id, call.id, session.cwd, {_DIRECTORY}, iif(command GLOB '*cd *', command, '')")
    + f" AND {_DIRECTORY} NOT NULL AND (call.cwd != session.cwd OR ltrim(command, '( ') GLOB 'cd *')"
)
# An agent that starts above a repository often works there by paths alone.
_EDITED_FROM_OUTSIDE = f"""
    SELECT session_id, call_id, file_use.path FROM session CROSS JOIN file_use ON session_id = session.id
    WHERE session.id IN {CHANGED} AND file_use.relation = 'edited' AND ifnull(session.branch, 'HEAD') = 'HEAD'"""
_ABOUT_GIT = (
    _CALLS.format(f"session_id, {_DIRECTORY}, command, output")
    + " AND (instr(command, 'git ') OR instr(command, 'gh pr create')) AND status != 'unknown'"
    + f" AND ({' OR '.join(f'instr(command, {name.split()[1]!r})' for name in _READERS)})"
)
_RECORDED = f"""
    SELECT id, cwd, 'origin', remote_url FROM session WHERE id IN {CHANGED} AND cwd NOT NULL AND remote_url NOT NULL"""


def note_directories(store: Store, session_ids: list[str]) -> None:
    """Store where these sessions' calls ran."""
    chosen = {"sessions": json.dumps(session_ids)}
    rows = {
        (session, call): posixpath.dirname(path) for session, call, path in store.rows(_EDITED_FROM_OUTSIDE, chosen)
    }
    for session, call, start, directory, command in store.rows(_ELSEWHERE, chosen):
        if match := _LEADING_CD.match(command):
            directory = _joined(directory, unquote(match[1])) or directory
        if directory != start:
            rows.setdefault((session, call), directory)
    store.run(f"DELETE FROM call_directory WHERE session_id IN {CHANGED}", chosen)
    store.run_many("INSERT INTO call_directory VALUES (?, ?, ?)", [(*key, path) for key, path in rows.items()])


def _has_nothing_to_add(directory: str, command: str, output: str, is_known: Callable[[str], bool]) -> bool:
    """Most lines stay in a checkout that is on the disk, which shows without parsing them."""
    if match := _LEADING_CD.match(command):
        directory, command = _joined(directory, unquote(match[1])) or "", command[match.end() :]
    may_lead_elsewhere = any(words in command for words in ("cd ", "pushd ", " -C ", " worktree "))
    has_moved = "new location" in output or "redirecting" in output
    return not may_lead_elsewhere and not has_moved and is_known(directory)


def note_clues(store: Store, session_ids: list[str], is_known: Callable[[str], bool]) -> bool:
    """Store the clues of these sessions, less those about directories that are known. Tells whether they changed."""
    chosen = {"sessions": json.dumps(session_ids)}
    found = {row for row in store.rows(_RECORDED, chosen) if not os.path.isdir(row[1])}
    for session, directory, command, output in store.each(_ABOUT_GIT, chosen):
        if directory and not _has_nothing_to_add(directory, command, output, is_known):
            clues = _clues(directory, command, output)
            found |= {(session, *clue) for clue in clues if clue.kind == "moved" or not is_known(clue.directory)}
    if found == set(store.rows(f"SELECT * FROM project_clue WHERE session_id IN {CHANGED}", chosen)):
        return False
    store.run(f"DELETE FROM project_clue WHERE session_id IN {CHANGED}", chosen)
    store.run_many("INSERT INTO project_clue VALUES (?, ?, ?, ?)", found)
    return True
