"""The optional background ingest: its loop, and its status."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import timedelta

from axctl.base import clock, paths
from axctl.base.errors import AxError
from axctl.ingest import freshness
from axctl.setup import program, service
from axctl.store import database

_SECONDS_BETWEEN_LOOKS = 60
_FULL_PASS_HOUR = 4
_STATE = "daemon.json"
_LARGEST_LOG = 2**20
_LOCK_TRIES = 5


@dataclass(frozen=True)
class Status:
    manager: str
    installed: bool
    service_file: str | None
    running: bool
    pid: int | None
    last_run: str | None
    last_result: str | None
    data_dir: str
    log: str


def status() -> Status:
    installed, pid, state = service.installed(), service.running_pid(), paths.read_json(paths.data(_STATE))
    return Status(
        (installed or service.manager()).name,
        bool(installed),
        installed.file if installed else None,
        bool(pid),
        pid,
        state.get("last_run"),
        state.get("last_result"),
        paths.data(),
        service.log_file(),
    )


def run() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with open(os.path.join(paths.data_directory(), service.LOCK), "a") as lock:
        if not _is_taken(lock.fileno()):
            raise AxError(f"The daemon is running already, as process {service.running_pid()}")
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        try:
            while True:
                look()
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            lock.truncate(0)


def _is_taken(lock: int) -> bool:
    # A status check holds the lock for an instant.
    for _ in range(_LOCK_TRIES):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
        else:
            return True
    return False


def _full_pass_day() -> str:
    """It changes at 04:00 local time, so a pass that the machine slept through is made up for."""
    return (clock.moment().astimezone() - timedelta(hours=_FULL_PASS_HOUR)).date().isoformat()


def _has_unread() -> bool:
    try:
        with database.reading() as store:
            return bool(freshness.unread_transcripts(store)) or freshness.is_unfinished(store)
    except AxError:
        return True  # The ingest will log what is wrong.


def look() -> bool:
    """Ingest if a transcript changed or the daily pass is due. The child process frees its memory afterwards."""
    day = _full_pass_day()
    if paths.read_json(paths.data(_STATE)).get("full_pass") == day and not _has_unread():
        return False
    paths.data_directory("logs")
    with open(service.log_file(), "a") as log:
        if log.tell() > _LARGEST_LOG:
            log.truncate(0)
        print(clock.now(), file=log, flush=True)
        command = program.command("ingest", "--progress=off")
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    state = {"full_pass": day, "last_run": clock.now(), "last_result": "failed" if done.returncode else "completed"}
    paths.replace_file(paths.data(_STATE), json.dumps(state).encode())
    return True
