"""The directory that each command of a line runs in."""

import posixpath
from collections.abc import Iterator

from axctl.shell.tokens import Segment, segments


def resolved(path: str, directory: str | None) -> str:
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(directory or "", path))


def entered(words: list[str]) -> str | None:
    """Where a `cd` or `pushd` goes, as it was written."""
    if words[0] not in ("cd", "pushd"):
        return None
    return next((word for word in words[1:] if word == "-" or word[:1] != "-"), "~")


def located(line: str, directory: str | None) -> Iterator[tuple[Segment, str | None]]:
    """Each simple command, with its directory if every `cd` before it worked."""
    # For each subshell: the directories that it came from, and last the one that it is in.
    trails: dict[tuple[int, ...], tuple[str | None, ...]] = {(): (directory,)}
    for segment in segments(line):
        shell = segment.subshells
        while shell not in trails:
            shell = shell[:-1]
        trail = trails[shell]
        yield segment, trail[-1]
        if (place := entered(segment.words)) == "-" or segment.words[0] == "popd":
            trails[segment.subshells] = trail[:-1] or trail
        elif place is not None:
            trails[segment.subshells] = (*trail[-8:], resolved(place, (trail[-1] or "")[:4096]))
