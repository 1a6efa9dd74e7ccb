"""How others start ax, and how ax knows its own entries in their settings."""

import os
import sys
import sysconfig

from axctl.base import paths
from axctl.harnesses import settings

NAMES = ("ax", "axctl")
_LOCATING_VARIABLES = ("AX_DATA_DIR", "XDG_CONFIG_HOME")


def script() -> str | None:
    """The installed `ax` that is running."""
    started = os.path.realpath(sys.argv[0])
    folders = [os.path.dirname(started)] if os.path.basename(started) in NAMES else []
    candidates = [os.path.join(folder, "ax") for folder in (*folders, sysconfig.get_path("scripts"))]
    return next((path for path in candidates if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def command(*arguments: str) -> list[str]:
    """The path is absolute, because harnesses and services run with another PATH."""
    found = script()
    return [*([found] if found else [sys.executable, "-P", "-m", "axctl"]), *arguments]


def hook_command(harness: str) -> list[str]:
    return command(
        "hook", "fire", f"--harness={harness}", *(f"--env={name}={value}" for name, value in environment().items())
    )


def environment() -> dict[str, str]:
    """The variables that say where ax's files and the harnesses' are, for a process that will not inherit them."""
    return {name: paths.from_env(name) for name in _LOCATING_VARIABLES if os.environ.get(name)} | settings.environment()


def runs(words: object, *arguments: str) -> bool:
    """Whether a list of words is some ax with these arguments and at most flags after them."""
    if not isinstance(words, list) or not words or not all(isinstance(word, str) for word in words):
        return False
    if words[1:4] == ["-P", "-m", "axctl"]:
        words = words[3:]
    own, flags = words[1 : len(arguments) + 1], words[len(arguments) + 1 :]
    return os.path.basename(words[0]) in NAMES and tuple(own) == arguments and all(f.startswith("--") for f in flags)
