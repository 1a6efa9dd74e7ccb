"""The shell line that runs ax's hook: writing it, and knowing it again after the user has changed it."""

import shlex

from axctl.harnesses.declaration import Harness
from axctl.harnesses.own_hooks import is_gone, programs
from axctl.setup import program
from axctl.shell.tokens import segments

_FAIL_OPEN = " || true"


def line(harness: Harness) -> str:
    return shlex.join(program.hook_command(harness.name)) + (_FAIL_OPEN if harness.wiring.fails_closed else "")


def is_edited(written: str) -> bool:
    """Whether it is more than ax with the flags that install gives it."""
    try:
        words = shlex.split(written.removesuffix(_FAIL_OPEN))
    except ValueError:
        return True
    flags = words[words.index("fire") + 1 :] if program.runs(words, "hook", "fire") else None
    is_one_command = len(segments(written.removesuffix(_FAIL_OPEN))) == 1
    return flags is None or not is_one_command or not all(flag.startswith(("--harness=", "--env=")) for flag in flags)


def was_installed(written: str) -> bool:
    """A line of several commands that lacks install's flag is one that the user wrote from nothing."""
    return "--harness=" in written or len(segments(written)) == 1


def refreshed(written: str, harness: Harness) -> str:
    """The line for the ax that is running. In one that the user edited, only a path that leads nowhere changes."""
    if not is_edited(written):
        return line(harness)
    for gone in filter(is_gone, programs(written)):
        spelling = next((one for one in (f"'{gone}'", f'"{gone}"') if one in written), gone)
        written = written.replace(f"{spelling} -P -m axctl", spelling).replace(spelling, shlex.join(program.command()))
    return written
