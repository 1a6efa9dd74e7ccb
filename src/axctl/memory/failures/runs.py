"""When a command that worked shows that one which failed would work too."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from axctl.briefing.known_failures import own_name
from axctl.shell import commands
from axctl.shell.blame import CHAINED
from axctl.shell.directories import located
from axctl.shell.tokens import Segment

_MOST_WORDS, _LONGEST_TEXT = 30, 120
_EVERYTHING = commands.word_set(
    "run check -- . ./... -v -vv -q -x -s --verbose --quiet --run --nocapture --no-fail-fast"
)
# These change only how a run is shown or scheduled.
_MANNER = ("--tb=", "--color=", "--no-color", "--reporter=", "-count=", "-timeout=", "--test-threads=", "--maxfail=")
_LEAVING_OUT = ("--skip", "-skip", "--deselect", "--ignore", "--exclude", "--grep-invert", "not ")
# These add to what a check looks at, so a run without them may have left the failure out.
_WIDENING = ("-tags", "-race", "--features", "--all-", "--ignored", "--include-ignored", "--workspace", "--strict")
_MOST_LAUNCHERS = 3


class SimpleCommand(Struct, frozen=True, array_like=True):
    """One simple command."""

    # Relative to where its session stood, so that it is the same in every worktree.
    directory: str
    program: str
    arguments: tuple[str, ...]
    is_check: bool
    # As it was typed, unless that is long.
    text: str

    @property
    def is_whole(self) -> bool:
        """A check of all that its command looks at."""
        return self.is_check and not self.arguments and self.directory == "."

    def selects(self, test: str) -> bool:
        """It is a check that asks for a test by name."""
        name = own_name(test)
        named = (word for word in self.arguments if name in word)
        is_named = any(own_name(one.strip("^$()")) == name for word in named for one in re.split("[|=]", word))
        return self.is_check and is_named and not any(word.startswith(_LEAVING_OUT) for word in self.arguments)

    def covers(self, failed: "SimpleCommand") -> bool:
        """It is the same command, or the same check with nothing left out."""
        if self.program != failed.program:
            return False
        if (self.directory, self.arguments) == (failed.directory, failed.arguments):
            return True
        if not self.is_check or any(one.startswith(_WIDENING) for one in {*failed.arguments} - {*self.arguments}):
            return False
        if not (chosen := [word for word in self.arguments if not word.startswith(_WIDENING)]):
            return self.directory in (".", failed.directory)
        if self.directory != failed.directory or any(word.startswith("-") for word in chosen):
            return False
        paths = [word for word in failed.arguments if word[:1] != "-" and ("/" in word or word in chosen)]
        return bool(paths) and all(any(_holds(folder, path) for folder in chosen) for path in paths)


def _holds(folder: str, path: str) -> bool:
    return f"{posixpath.normpath(path.replace('::', '/'))}/".startswith(
        f"{posixpath.normpath(folder.removesuffix('/...').replace('::', '/'))}/"
    )


@lru_cache(maxsize=4096)
def kind_of(run: SimpleCommand) -> str | None:
    return commands.check_kind(run.text)


@lru_cache(maxsize=4096)
def unwrapped(run: SimpleCommand) -> SimpleCommand:
    """The check that a launcher starts: `pytest` of `uv run pytest`. A text that was shortened no longer shows it."""
    checks = [] if run.text.endswith("\u2026") else commands.check_segments(run.text)
    for part in checks[:1]:
        words = part.words
        for _ in range(_MOST_LAUNCHERS):
            if commands.check_kind_of(inner := commands.launched(words)):
                words = inner
        return _run(part, words, run.directory, is_check=True)
    return run


def _run(part: Segment, words: list[str], directory: str, *, is_check: bool) -> SimpleCommand:
    words = words[commands.program_start(words) :][:_MOST_WORDS]
    name = commands.head(words)
    own = (word for word in words[1:] if word not in name and word not in _EVERYTHING)
    arguments = tuple(word[:200] for word in own if not word.startswith(_MANNER))
    text = " ".join(part.raw)
    text = text if len(text) <= _LONGEST_TEXT and "\n" not in text else f"{' '.join(name)} \u2026"
    return SimpleCommand(directory, " ".join(name), arguments, is_check, text)


@lru_cache(maxsize=512)
def runs_in(line: str, cwd: str | None, home: str | None) -> tuple[SimpleCommand, ...]:
    """The checks of a line, or else its commands that do some work. `home` is the session's directory."""
    checks = commands.check_segments(line)
    wanted = checks or [
        part
        for part in commands.working_segments(line)
        if not part.is_piped_to and commands.name_of(part.words) not in commands.FILLERS
    ]
    found = [
        _run(part, part.words, _within(directory, home), is_check=bool(checks))
        for part, directory in located(line, cwd)
        if part in wanted
    ]
    return tuple(found[:_MOST_WORDS])


def failed_among(runs: Sequence[SimpleCommand], command_norm: str | None) -> list[SimpleCommand]:
    """A failed call is named for the parts that its output blames."""
    return [run for run in runs if run.program in (command_norm or "").split(CHAINED)] or list(runs)


def stashing(line: str, is_stashed: bool) -> tuple[bool, bool]:
    """Whether a line's checks ran with the work stashed away, and so on other code; and whether it still is."""
    ran_stashed = is_stashed and "stash" not in line
    for part in commands.working_segments(line) if "stash" in line else ():
        if commands.head(part.words) == ["git", "stash"]:
            action = "".join(commands.operands(part.words)[:1])
            is_stashed = is_stashed if action in ("list", "show") else action not in ("pop", "apply", "drop", "clear")
        ran_stashed |= is_stashed and bool(commands.check_kind_of(part.words))
    return ran_stashed, is_stashed


def _within(directory: str | None, home: str | None) -> str:
    """Outside, it is most often the root of a worktree that the session made."""
    is_inside = directory and home and directory.startswith(f"{home}/")
    return posixpath.relpath(directory or "", home) if is_inside else "."
