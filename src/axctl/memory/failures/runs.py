"""When a command that worked shows that one which failed would work too."""

import posixpath
from functools import lru_cache

from msgspec import Struct

from axctl.shell import commands
from axctl.shell.directories import located

_MOST_WORDS, _LONGEST_TEXT = 30, 120
_EVERYTHING = frozenset(("run", "check", "--", ".", "./...", "-v", "-vv", "-q", "-x", "--verbose", "--quiet", "--run"))


class Run(Struct, frozen=True, array_like=True):
    """One simple command."""

    # Relative to where its session stood, so that it is the same in every worktree.
    directory: str
    program: str
    arguments: tuple[str, ...]
    is_check: bool
    # As it was typed, unless that is long.
    text: str

    def covers(self, failed: "Run") -> bool:
        """It is the same command, or the same check with nothing left out."""
        if self.program != failed.program:
            return False
        if (self.directory, self.arguments) == (failed.directory, failed.arguments):
            return True
        return self.is_check and not self.arguments and self.directory in (".", failed.directory)


@lru_cache(maxsize=512)
def runs_in(line: str, cwd: str | None, home: str | None) -> tuple[Run, ...]:
    """The checks of a line, or else its commands that do some work. `home` is the session's directory."""
    checks = commands.check_segments(line)
    wanted = checks or [
        part
        for part in commands.working_segments(line)
        if not part.is_piped_to and commands.name_of(part.words) not in commands.FILLERS
    ]
    found = []
    for part, directory in located(line, cwd):
        if part in wanted:
            words = part.words[commands.program_start(part.words) :][:_MOST_WORDS]
            name = commands.head(words)
            arguments = tuple(word[:200] for word in words[1:] if word not in name and word not in _EVERYTHING)
            text = " ".join(part.raw)
            text = text if len(text) <= _LONGEST_TEXT and "\n" not in text else f"{' '.join(name)} \u2026"
            found.append(Run(_within(directory, home), " ".join(name), arguments, bool(checks), text))
    return tuple(found[:_MOST_WORDS])


def _within(directory: str | None, home: str | None) -> str:
    """Outside, it is most often the root of a worktree that the session made."""
    is_inside = directory and home and directory.startswith(f"{home}/")
    return posixpath.relpath(directory or "", home) if is_inside else "."
