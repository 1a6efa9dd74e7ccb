"""Whether a person is at the harness that started this hook, for harnesses that do not say."""

import os
import subprocess
from collections.abc import Collection, Iterator

_TIMEOUT_SECONDS = 2


def _output(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def ancestors() -> Iterator[tuple[str, list[str]]]:
    """The id and the words of each process above this one, nearest first."""
    rows = (line.split() for line in _output("ps", "-A", "-ww", "-o", "pid=,ppid=,args=").split("\n"))
    processes = {row[0]: (row[1], row[2:]) for row in rows if len(row) > 2}
    pid = str(os.getppid())
    while pid in processes:
        parent, words = processes.pop(pid)
        yield pid, words
        pid = parent


def _has_terminal(pid: str) -> bool:
    """A script that a person started has a controlling terminal too, so look at the input and output themselves."""
    if os.path.isdir("/proc/self"):
        names = [os.path.realpath(f"/proc/{pid}/fd/{number}") for number in (0, 1)]
    else:
        names = [line[1:] for line in _output("lsof", "-a", "-p", pid, "-d", "0,1", "-Fn").split() if line[0] == "n"]
    return len(names) == 2 and all(name.startswith(("/dev/pts/", "/dev/tty")) for name in names)


def _runs(words: list[str], program: str) -> bool:
    """Alone or under an interpreter, from a file or a package folder of that name."""
    leading = [word for word in words if not word.startswith("-")][:2]
    return any(part in (program, f"{program}-cli") for word in leading for part in word.split("/"))


def is_attended(program: str, headless_flags: Collection[str]) -> bool:
    """False whenever it cannot be told."""
    for pid, words in ancestors():
        if _runs(words, program):
            return _has_terminal(pid) and not any(word.partition("=")[0] in headless_flags for word in words)
    return False
