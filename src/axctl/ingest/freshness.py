"""Reading a repository's newest transcripts before answering about it."""

import subprocess
import sys

from axctl.base.text import counted
from axctl.ingest import lock
from axctl.ingest.plan import plan
from axctl.sessions.commits import clones
from axctl.store import database
from axctl.store.lookup import repository_here
from axctl.store.stages import Request

_LONGEST_SECONDS = 20
_ADVICE = "Run `ax ingest here`."


def catch_up(directory: str, most_files: int) -> str | None:
    """Ingest a few new or grown transcripts, and new commits. Gives a warning when the graph stays behind."""
    with database.reading() as store:
        repository_id = repository_here(store, directory)
        with lock.attempt() as is_idle:
            if not is_idle:
                return None
        pending = sum(source.pending_files for source in plan(store, Request(directory=directory)))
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
