"""Whether the graph is whole and up to date, and catching up before answering about a repository.

Every command that reads the graph imports this, so it imports little.
"""

import sys
from contextlib import suppress
from typing import NamedTuple

import apsw

from axctl.base import clock
from axctl.base.errors import AxError
from axctl.base.output import duration
from axctl.base.text import counted
from axctl.ingest import lock
from axctl.store import database
from axctl.store.database import Store
from axctl.store.lookup import repository_here

# While an agent works its own transcript is always ahead, which is not worth a word to a script. A terminal reads it.
_HOURS_FRESH = 1
_STATE = """
    SELECT read_at, error, value, revision != value OR EXISTS (SELECT 1 FROM session WHERE NOT is_settled),
        EXISTS (SELECT 1 FROM session)
    FROM ingest_mark, counter WHERE name = 'revision'"""
_LONGEST_SECONDS = 20
_ADVICE = "Run `ax ingest here`."


class Freshness(NamedTuple):
    # empty, reading (an ingest is running), unfinished, stale or current.
    state: str
    # When every harness's transcripts were last read.
    read_at: str | None
    # Grows whenever a session changes.
    revision: int
    # What to tell someone who is reading the graph, if anything.
    notice: str | None


def freshness(store: Store) -> Freshness:
    """Whether the graph's answers are whole. It looks at transcripts only when they were last read long ago."""
    [(read_at, error, revision, is_behind, has_sessions)] = store.rows(_STATE)
    if (is_behind or error or (has_sessions and not read_at)) and lock.is_held():
        return Freshness("reading", read_at, revision, "An ingest is running, so this may be incomplete.")
    if is_behind or error:
        why = (
            f"The last ingest failed: {error}"
            if error
            else "The graph is unfinished, so costs and lessons may be missing."
        )
        return Freshness("unfinished", read_at, revision, f"{why} Run `ax ingest`.")
    if not has_sessions and not read_at:
        return Freshness("empty", None, revision, None)
    if read_at and read_at < clock.days_ago(_HOURS_FRESH / 24) and (unread := unread_transcripts(store)):
        ago = duration((clock.parse(clock.now()) - clock.parse(read_at)).total_seconds())
        notice = f"The graph is stale: {counted(unread, 'transcript')} changed since it was last read, {ago} ago."
        return Freshness("stale", read_at, revision, f"{notice} Run `ax ingest`.")
    return Freshness("current", read_at, revision, None)


def is_unfinished(store: Store) -> bool:
    [(_, error, _, is_behind, _)] = store.rows(_STATE)
    return bool(is_behind or error)


def notice() -> str | None:
    """For a face that has given its answer. A store that cannot be read has been reported already."""
    with suppress(AxError, OSError, apsw.Error), database.reading() as store:
        return freshness(store).notice
    return None


def unread_transcripts(store: Store, directory: str | None = None) -> int:
    from axctl.ingest.transcripts import Listing
    from axctl.store.stages import Request

    return len(Listing(store, Request(directory=directory)).unread())


def catch_up(directory: str, most_files: int) -> str | None:
    """Ingest a few new or grown transcripts, and new commits. Gives a warning when the graph stays behind."""
    import subprocess

    from axctl.sessions.commits import clones

    with database.reading() as store:
        repository_id = repository_here(store, directory)
        if lock.is_held():
            return None
        pending = unread_transcripts(store, directory)
        if pending > most_files:
            return f"{counted(pending, 'transcript')} of this repository not read yet. {_ADVICE}"
        if not pending and not clones.outdated(store, repository_id):
            return None
    # A process of its own can be stopped at the limit, and keeps what it had finished.
    command = [sys.executable, "-P", "-m", "axctl", "ingest", "here", "--progress=off"]
    try:
        done = subprocess.run(
            command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_LONGEST_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"Reading new transcripts took over {_LONGEST_SECONDS} s, so some may be missing. {_ADVICE}"
    return f"New transcripts could not be read. {_ADVICE}" if done.returncode else None
