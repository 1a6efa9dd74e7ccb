"""Noticing that there is something to ingest, and ingesting it, for as long as a server runs."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from axctl.base import error_log, paths
from axctl.ingest import freshness, lock, transcripts
from axctl.sessions.commits import clones
from axctl.store import database
from axctl.store.stages import Request

_LEAST_PAUSE_SECONDS = 1.0
# Looking and ingesting take at most a quarter of the time, however long the history.
_PAUSE_PER_SECOND_WORKED = 3
_LONGEST_PAUSE_SECONDS = 10.0


def command(label: str, since_days: int | None = None) -> list[str]:
    """An ingest in a process of its own: it forks workers, which a process with threads must not do."""
    return [sys.executable, "-P", "-m", "axctl.ingest.detached", label, *([str(since_days)] if since_days else [])]


def start_detached() -> None:
    """One whole ingest, which outlives its caller. It has begun on return, so the next command finds it running."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command("cli"), stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, start_new_session=True)
    if child.stdout:
        with child.stdout:
            child.stdout.readline()


def _waiting() -> set[tuple[str, str]]:
    """All that an ingest would take up, each with a stamp that changes when it does."""
    with database.reading() as store:
        found = {(clone.directory, clone.stamp) for clone in clones.outdated(store)}
        found |= {(f"{unit.path} {unit.key}", unit.stamp) for unit in transcripts.Listing(store, Request()).unread()}
        if freshness.is_unfinished(store):
            found.add((paths.store_file(), ""))
    return found | {(path, "") for path in paths.files_in("inbox")}


def _watch(stopped: threading.Event) -> None:
    # What an ingest has failed on stays unread, and is not tried again until it changes.
    tried: set[tuple[str, str]] = set()
    pause = 0.0
    while not stopped.wait(pause):
        started = time.monotonic()
        try:
            if not lock.is_held():
                waiting = _waiting()
                if waiting - tried:
                    nowhere = subprocess.DEVNULL
                    subprocess.run(
                        command("watch"), stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
                    )
                tried = waiting
        except Exception:  # Pages report a store that cannot be used, and it may be restored meanwhile.
            error_log.record("watch")
        worked = time.monotonic() - started
        pause = min(max(_LEAST_PAUSE_SECONDS, worked * _PAUSE_PER_SECOND_WORKED), _LONGEST_PAUSE_SECONDS)


@contextmanager
def watching() -> Iterator[None]:
    """An ingest that is under way at the end is left to finish."""
    stopped = threading.Event()
    threading.Thread(target=_watch, args=(stopped,), daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
