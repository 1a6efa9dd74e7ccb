"""What git says about lines: the commit that last changed each, what a commit added, and earlier versions."""

import os
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from axctl.base import branches, git
from axctl.memory.why.matching import split_lines

_HUNK = re.compile(r"@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_OLD_NAME, _REMOVED = re.compile(r"\n--- (.+)"), re.compile(r"\n-(.+)")
_SQUASHED = re.compile(r"\((?:#|!)(\d{1,9})\)$")
_MERGED = re.compile(r"Merge pull request #(\d{1,9})\b")
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b"r": b"\r"}
_FORMAT = "--format=%x00%H%x00%at%x00%ct%x00%an%x00%s"
_MOST_COMMITS_WALKED = 5000
# Paths are names, not patterns, and the user's settings do not change the form of a diff.
_PLAIN = ("--literal-pathspecs", "-c", "core.quotePath=false")
_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")


class Revision(NamedTuple):
    sha: str
    authored_at: str
    committed_at: str
    author: str
    subject: str


class Blamed(NamedTuple):
    # None for a line that is not committed.
    revision: Revision | None
    # The file's name in that commit, and before it.
    names: tuple[str, ...]


class Version(NamedTuple):
    """A file or a stretch of it as a commit left it, and the lines that the commit added, from 0."""

    revision: Revision
    names: tuple[str, ...]
    lines: list[str]
    added: list[int]
    first_line: int = 1


def _unquoted(name: str) -> str:
    name = name.removesuffix("\t")
    if not name.startswith('"'):
        return name
    plain = _ESCAPE.sub(
        lambda match: bytes([int(match[1], 8)]) if len(match[1]) == 3 else _ESCAPED.get(match[1], match[1]),
        name[1:-1].encode(),
    )
    return plain.decode(errors="replace")


def _revision(header: str) -> Revision:
    _, sha, authored, committed, author, subject = header.split("\0", 5)
    return Revision(sha, git.time_of(authored), git.time_of(committed), author, subject)


def revision(root: str, name: str) -> Revision | None:
    sha = git.git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    listed = sha and git.log(root, "-1", _FORMAT, sha, "--")
    return _revision(listed) if listed else None


def content(root: str, revision: str, file: str) -> str | None:
    return git.git(root, "cat-file", "blob", f"{revision}:{file}")


def shallow_ends(root: str) -> set[str]:
    """The commits at which a shallow clone's history is cut. Git blames them for everything older."""
    try:
        with open(os.path.join(branches.shared_directory(root), "shallow"), encoding="ascii", errors="replace") as file:
            return set(file.read().split())
    except OSError:
        return set()


def blame(root: str, file: str, first: int, last: int) -> dict[int, Blamed] | None:
    """By line, from 0. None when git cannot tell, as for a file that it does not track."""
    options = ("--porcelain", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8", f"-L{first},{last}")
    if (listed := git.git(root, *_PLAIN, "blame", *options, "--", file)) is None:
        return None
    headers: dict[str, dict[str, str]] = {}
    blamed: dict[int, Blamed] = {}
    parsed = cache(lambda sha, _name: _blamed(sha, headers[sha]))
    sha, line = "", 0
    for row in listed.split("\n"):
        key, _, value = row.partition(" ")
        if row.startswith("\t"):
            blamed[line], sha = parsed(sha, headers[sha]["filename"]), ""
        elif sha:
            headers[sha][key] = value
        elif row:
            sha, line = key, int(value.split()[1]) - 1
            headers.setdefault(sha, {})
    return blamed


def _blamed(sha: str, header: dict[str, str]) -> Blamed:
    names = (header["filename"], header.get("previous", "").partition(" ")[2])
    times = (git.time_of(header[key]) for key in ("author-time", "committer-time"))
    found = Revision(sha, next(times), next(times), header["author"], header["summary"]) if sha.strip("0") else None
    return Blamed(found, tuple(dict.fromkeys(_unquoted(name) for name in names if name)))


def former_names(root: str, file: str) -> list[str]:
    listed = git.log(root, "--follow", "--format=", "--name-only", "-z", "--", f":(literal){file}")
    return list(dict.fromkeys(filter(None, (listed or "").split("\0"))))


def removed_lines(root: str, shas: list[str | None]) -> dict[str | None, dict[str, set[str]]]:
    """By commit and file, without their indentation. None stands for the changes that are not committed."""
    options = ("--patch", "--unified=0", "--no-renames", "--diff-filter=MD", *_DIFF)
    listed = git.git(root, "diff", *options, "HEAD", "--") if None in shas else ""
    committed = list(filter(None, shas))
    logged = git.log(root, "--no-walk", "--format=%x00%H", *options, *committed, "--") if committed else ""
    found: dict[str | None, dict[str, set[str]]] = {sha: {} for sha in shas}
    for sha, _, diff in ((None, "", listed or ""), *(part.partition("\n") for part in (logged or "").split("\0")[1:])):
        for part in f"\n{diff}".split("\ndiff --git ")[1:]:
            header, _, hunks = part.partition("\n@@")
            if sha in found and (named := _OLD_NAME.search(header)):
                found[sha][_unquoted(named[1])[2:]] = set(map(str.strip, _REMOVED.findall(hunks)))
    return found


def _hunks(listed: str) -> Iterator[Version]:
    """Each hunk in the output of `git log --patch`."""
    found, hunk = None, None
    names: list[str] = []
    for row in listed.split("\n"):
        if hunk and row[:1] in ("+", " "):
            hunk.added.extend([len(hunk.lines)] if row[0] == "+" else [])
            hunk.lines.append(row[1:].removesuffix("\r").removeprefix("\ufeff"))
        elif row.startswith(("\0", "diff ", "@@")):
            yield from [hunk] if hunk and hunk.added else []
            found, hunk = _revision(row) if row[0] == "\0" else found, None
            if found and (start := _HUNK.match(row)):
                hunk = Version(found, tuple(dict.fromkeys(names)), [], [], int(start[1]))
            else:
                names = []
        elif not hunk and row.startswith(("--- ", "+++ ")) and row[4:] != "/dev/null":
            names.insert(0, _unquoted(row[4:])[2:])
    yield from [hunk] if hunk and hunk.added else []


def added_by(root: str, sha: str) -> list[Version]:
    """Each file that a commit added lines to, whole. For a merge, that is what it brought in."""
    options = ("-1", "--patch", "--diff-merges=first-parent", "--root", "--find-renames", "--unified=1000000000")
    return list(_hunks(git.log(root, *options, *_DIFF, _FORMAT, sha, "--") or ""))


def versions(root: str, file: str, lines: list[str], first: int, last: int, most: int) -> list[Version]:
    """The changes that made some lines what they are, newest first."""
    committed = split_lines(content(root, "HEAD", file) or "")
    same = committed == lines[: len(committed)] and last <= len(committed)
    spans = [(first, last)] if same else list(_spans_in(committed, lines, first, last))
    if not spans:
        return []
    span = f"-L{spans[0][0]},{spans[-1][1]}:{file}"
    return list(_hunks(git.log(root, f"-{most}", span, *_DIFF, _FORMAT, "HEAD") or ""))


def _spans_in(committed: list[str], lines: list[str], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Where the committed file has some lines of the working one, or what they replaced."""
    for kind, start, end, own_start, own_end in SequenceMatcher(None, committed, lines).get_opcodes():
        if own_start < last and first <= own_end and start < end:
            shift = start - own_start
            yield (max(first + shift, start + 1), min(last + shift, end)) if kind == "equal" else (start + 1, end)


def pull_requests(root: str, revisions: list[Revision]) -> dict[str, int]:
    """The number of the pull request that brought each commit in, where a squash or a merge names it."""
    found = {one.sha: int(named[1]) for one in revisions if (named := _SQUASHED.search(one.subject))}
    if not (times := [one.committed_at for one in revisions if one.sha not in found]):
        return found
    options = (f"-{_MOST_COMMITS_WALKED}", f"--since={min(times)}", "--format=%H%x00%P%x00%s", "HEAD", "--")
    rows = (row.split("\0", 2) for row in split_lines(git.log(root, *options) or ""))
    graph = {sha: (parents.split(), subject) for sha, parents, subject in rows}
    trunk, sha = [], next(iter(graph), "")
    while sha in graph:
        trunk.append(sha)
        sha = next(iter(graph[sha][0]), "")
    for merge in reversed(trunk):
        parents, subject = graph.pop(merge)
        named, waiting = _MERGED.match(subject), parents[1:]
        while waiting:
            if (sha := waiting.pop()) in graph:
                waiting += graph.pop(sha)[0]
                found |= {sha: int(named[1])} if named else {}
    return found
