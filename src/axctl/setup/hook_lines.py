"""The shell line that runs ax's hook: writing it, and knowing it again after the user has changed it."""

import os
import re
import shlex

from axctl.harnesses.declaration import Harness
from axctl.setup import program
from axctl.shell.tokens import segments

_FAIL_OPEN = " || true"
_FIRES = re.compile(r"""(?<![\w.-])ax(?:ctl)?['"]*[ \t]+hook[ \t]+fire\b""")


def line(harness: Harness) -> str:
    return shlex.join(program.hook_command(harness.name)) + (_FAIL_OPEN if harness.wiring.fails_closed else "")


def runs_ax(written: str) -> bool:
    return bool(_FIRES.search(written))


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


def programs(written: str) -> list[str]:
    """The word that names ax in each command that runs its hook."""
    found = []
    for segment in segments(written):
        words = segment.words
        for index in (index for index in range(1, len(words)) if words[index : index + 2] == ["hook", "fire"]):
            is_module = index >= 4 and words[index - 3 : index] == ["-P", "-m", "axctl"]
            found.append(words[index - (4 if is_module else 1)])
    return found


def is_gone(word: str) -> bool:
    return os.path.isabs(path := os.path.expanduser(word)) and not os.access(path, os.X_OK)


def refreshed(written: str, harness: Harness) -> str:
    """The line for the ax that is running. In one that the user edited, only a path that leads nowhere changes."""
    if not is_edited(written):
        return line(harness)
    for gone in filter(is_gone, programs(written)):
        spelling = next((one for one in (f"'{gone}'", f'"{gone}"') if one in written), gone)
        written = written.replace(f"{spelling} -P -m axctl", spelling).replace(spelling, shlex.join(program.command()))
    return written
