"""Starting an ingest from the server, and telling how it and the graph stand."""

import json
import subprocess
import threading
from dataclasses import dataclass

from axctl.base import clock
from axctl.base.errors import AxError, NotFoundError
from axctl.ingest import lock, stream, watching
from axctl.ingest.freshness import freshness
from axctl.sessions.listing import SessionRow, revision_of, session_rows
from axctl.store.database import Store


@dataclass(frozen=True)
class IngestRun:
    run_id: str
    stream: str
    stream_name: str
    # running, completed or failed.
    status: str
    label: str | None
    started_at: str | None


@dataclass(frozen=True)
class Graph:
    """`Freshness`, and what a page adds to it."""

    state: str
    read_at: str | None
    revision: int
    notice: str | None
    read_seconds_ago: int | None
    is_watching: bool


@dataclass(frozen=True)
class SessionsRead:
    # The latest of them.
    sessions: list[SessionRow]
    total_count: int


def graph(store: Store, session_id: str | None, *, is_watching: bool) -> Graph:
    found = freshness(store)
    if session_id:
        found = found._replace(revision=revision_of(store, session_id))
    ago = round((clock.moment() - clock.parse(found.read_at)).total_seconds()) if found.read_at else None
    return Graph(**found._asdict(), read_seconds_ago=ago, is_watching=is_watching)


def sessions_read(store: Store, run_id: str) -> SessionsRead:
    if (events := events_of(run_id)) is None:
        raise NotFoundError(f"No stored ingest run has the id {run_id}")
    ending = events[-1] if events else {}
    chosen = "session.id IN (SELECT value FROM json_each(?)) ORDER BY ended_at DESC"
    return SessionsRead(
        session_rows(store, chosen, (json.dumps(ending.get("sessions", [])),)), ending.get("session_count", 0)
    )


def events_of(run_id: str) -> list[stream.Event] | None:
    """A run's events. One whose process died is given the ending that the next ingest will store for it."""
    # Asked first: a run that ends in between has written its own ending by then.
    is_alive = lock.is_held() and stream.run_ids()[-1:] == [run_id]
    events = stream.read(run_id)
    if events is None or is_alive or stream.is_finished(events):
        return events
    last_heard = events[-1].get("ts") if events else None
    return [
        *events,
        {"seq": len(events) + 1, "kind": "run_finished", "run_id": run_id, "ts": last_heard, **stream.DIED},
    ]


def described(run_id: str, base_url: str) -> IngestRun:
    events = events_of(run_id) or []
    first = events[0] if events else {}
    status = events[-1]["status"] if stream.is_finished(events) else "running"
    url = f"{base_url.rstrip('/')}/api/ingest/{run_id}/stream"
    return IngestRun(run_id, url, f"ingest:{run_id}", status, first.get("label"), first.get("ts"))


def start(since_days: int | None) -> str | None:
    """The new run's id; None when another ingest got in first."""
    command = watching.command("dashboard", since_days)
    child = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    assert child.stdout
    with child.stdout:
        run_id: str = child.stdout.readline().strip()
    if not run_id and child.wait():
        raise AxError("The ingest could not start. Run `ax ingest` in a terminal to see why.")
    threading.Thread(target=child.wait, daemon=True).start()
    return run_id or None
