"""The directory that each command of a line runs in."""

import posixpath
from collections.abc import Iterator

from axctl.base.patterns import lazy_pattern
from axctl.shell.tokens import Segment, segments
from axctl.shell.tools import is_assignment

_VARIABLE = lazy_pattern(r"\$(\w+)|\$\{(\w+)(?::?[-?][^}]*)?\}")
_LONGEST_PATH = 4096


def resolved(path: str, directory: str | None) -> str:
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(directory or "", path))


def entered(words: list[str]) -> str | None:
    """Where a `cd` or `pushd` goes, as it was written."""
    if words[0] not in ("cd", "pushd"):
        return None
    return next((word for word in words[1:] if word == "-" or word[:1] != "-"), "~")


class Variables:
    """What a line has set so far. One that it did not set keeps its `$`."""

    def __init__(self) -> None:
        self._values = {"HOME": "~"}

    def note(self, words: list[str]) -> None:
        """Of a loop's values, the first stands for all."""
        if words[0] == "for" and words[2:3] == ["in"] and words[3:]:
            self._values[words[1]] = self.filled(words[3])
        elif "=" in words[-1] and all(map(is_assignment, own := words[words[0] in ("export", "local") :])):
            self._values |= {name: self.filled(value) for name, _, value in (word.partition("=") for word in own)}

    def filled(self, word: str) -> str:
        if "$" not in word:
            return word
        return _VARIABLE.sub(lambda found: self._values.get(found[1] or found[2], found[0]), word[:_LONGEST_PATH])[
            :_LONGEST_PATH
        ]


def located(line: str, directory: str | None) -> Iterator[tuple[Segment, str | None]]:
    """Each simple command, with its directory if every `cd` before it worked."""
    # For each subshell: the directories that it came from, and last the one that it is in.
    trails: dict[tuple[int, ...], tuple[str | None, ...]] = {(): (directory,)}
    variables = Variables() if "$" in line and ("cd " in line or "pushd " in line) else None
    for segment in segments(line):
        shell = segment.subshells
        while shell not in trails:
            shell = shell[:-1]
        trail = trails[shell]
        yield segment, trail[-1]
        if (place := entered(segment.words)) == "-" or segment.words[0] == "popd":
            trails[segment.subshells] = trail[:-1] or trail
        elif place is not None:
            place = variables.filled(place) if variables else place
            trails[segment.subshells] = (*trail[-8:], resolved(place, (trail[-1] or "")[:_LONGEST_PATH]))
        elif variables:
            variables.note(segment.words)
