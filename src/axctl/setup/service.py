"""Starting and stopping the background ingest: by launchd, by systemd, or as a detached process."""

import fcntl
import os
import plistlib
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.setup import program
from axctl.userfiles import files

LOCK = "daemon.lock"
_WAIT_SECONDS = 20


def log_file() -> str:
    return paths.data("logs", "daemon.log")


def running_pid() -> int | None:
    """The daemon holds a lock for as long as it lives, so a stale pid is never trusted."""
    with suppress(FileNotFoundError), open(paths.data(LOCK)) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(text) if (text := file.read().strip()).isdigit() else None
    return None


def _call(*command: str, must_succeed: bool = True) -> bool:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_WAIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    else:
        if not done.returncode:
            return True
        problem = done.stderr.decode(errors="replace").strip()
    if must_succeed:
        raise AxError(f"`{' '.join(command)}` failed: {problem}")
    return False


def _wait_for(condition: Callable[[], object], failure: str) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AxError(f"{failure} See {log_file()}")
        time.sleep(0.05)


def _environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), **program.environment()}


class Process:
    name = "process"
    file: str | None = None

    def start(self) -> None:
        with open(log_file(), "ab") as log:
            command = program.command("daemon", "run")
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def stop(self) -> None:
        if pid := running_pid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)


class Launchd(Process):
    name = "launchd"
    file: str
    _LABEL = "ax-retro.ingest"

    def __init__(self) -> None:
        self.file = paths.home("Library", "LaunchAgents", f"{self._LABEL}.plist")
        self._domain = f"gui/{os.getuid()}"

    def start(self) -> None:
        job = {
            "Label": self._LABEL,
            "ProgramArguments": program.command("daemon", "run"),
            "EnvironmentVariables": _environment(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ProcessType": "Background",
            "StandardOutPath": log_file(),
            "StandardErrorPath": log_file(),
        }
        files.write_text(self.file, plistlib.dumps(job).decode(), backup=False)
        _call("launchctl", "bootout", f"{self._domain}/{self._LABEL}", must_succeed=False)
        _call("launchctl", "enable", f"{self._domain}/{self._LABEL}")
        _call("launchctl", "bootstrap", self._domain, self.file)

    def stop(self) -> None:
        _call("launchctl", "disable", f"{self._domain}/{self._LABEL}", must_succeed=False)
        _call("launchctl", "bootout", f"{self._domain}/{self._LABEL}", must_succeed=False)


class Systemd(Process):
    name = "systemd"
    file: str
    _UNIT = "ax-ingest.service"

    def __init__(self) -> None:
        self.file = paths.config_home("systemd", "user", self._UNIT)

    def start(self) -> None:
        def quoted(word: str) -> str:
            escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n")
            return f'"{escaped}"'

        lines = [
            "[Unit]\nDescription=ax background ingest\n\n[Service]",
            f"ExecStart={' '.join(map(quoted, program.command('daemon', 'run')))}",
            *(f"Environment={quoted(f'{name}={value}')}" for name, value in _environment().items()),
            "Restart=on-failure\nRestartSec=60\nNice=10\n\n[Install]\nWantedBy=default.target\n",
        ]
        files.write_text(self.file, "\n".join(lines), backup=False)
        _call("systemctl", "--user", "daemon-reload")
        _call("systemctl", "--user", "enable", "--now", self._UNIT)

    def stop(self) -> None:
        _call("systemctl", "--user", "disable", "--now", self._UNIT, must_succeed=False)


def installed() -> Launchd | Systemd | None:
    """The manager that has a service file."""
    managers: list[Launchd | Systemd] = [Launchd(), Systemd()]
    return next((one for one in managers if os.path.exists(one.file)), None)


def manager() -> Process:
    if sys.platform == "darwin" and shutil.which("launchctl"):
        return Launchd()
    # Containers and WSL often have the program but no user instance.
    return Systemd() if _call("systemctl", "--user", "show-environment", must_succeed=False) else Process()


def start() -> None:
    if not running_pid():
        paths.data_directory("logs")
        manager().start()
        _wait_for(running_pid, "The daemon did not start.")


def stop() -> None:
    if service := installed():
        service.stop()
    Process().stop()
    _wait_for(lambda: not running_pid(), "The daemon did not stop.")


def remove() -> None:
    stop()
    if service := installed():
        os.remove(service.file)
