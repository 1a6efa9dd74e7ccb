"""Live ingest."""

import threading
from dataclasses import asdict
from typing import Literal

from fastapi import Request, Response
from pydantic import Field

from axctl.base.errors import NotFoundError
from axctl.ingest import stream
from axctl.web import durable, runs
from axctl.web.rendering import render
from axctl.web.routing import Body, Filter, Reading, Router, as_json

router = Router("ingest")
router.results["post", "/api/ingest", 202] = runs.IngestRun

_STARTING = threading.Lock()


class IngestRequest(Body):
    since: int | None = Field(default=None, ge=1, le=999_999, description="Read only the last so many days")


def _runs(request: Request, count: int) -> list[runs.IngestRun]:
    return [runs.described(run_id, str(request.base_url)) for run_id in stream.run_ids()[::-1][:count]]


@router.api("GET", "/ingest")
def latest_run(request: Request) -> runs.IngestRun:
    """The ingest that is running, else the last one."""
    if not (found := _runs(request, 1)):
        raise NotFoundError("No ingest has run yet. Start one with POST /api/ingest or `ax ingest`.")
    return found[0]


@router.post("/api/ingest", status_code=202, responses={409: {"description": "An ingest is running; its fields"}})
def start_run(request: Request, body: IngestRequest | None = None) -> Response:
    """Start an ingest, and answer as soon as its stream exists."""
    with _STARTING:
        is_running = any(run.status == "running" for run in _runs(request, 1))
        if not is_running and (run_id := runs.start(body.since if body else None)):
            return as_json(runs.described(run_id, str(request.base_url)), 202)
    fields = {name: value for run in _runs(request, 1) for name, value in asdict(run).items()}
    return as_json({"error": "An ingest is already running", **fields}, 409)


@router.api("GET", "/freshness")
def graph_freshness(request: Request, store: Reading, session: Filter = None) -> runs.Graph:
    """When the graph was last read, and whether it is whole. `revision` grows as it, or `session`, changes."""
    return runs.graph(store, session, is_watching=getattr(request.app.state, "is_watching", False))


@router.api("GET", "/ingest/{run_id}/sessions")
def sessions_read(run_id: str, store: Reading) -> runs.SessionsRead:
    """The sessions that a finished run added or brought up to date."""
    return runs.sessions_read(store, run_id)


@router.head("/api/ingest/{run_id}/stream")
def stream_tail(run_id: str) -> Response:
    """The stream's tail, in `Stream-Next-Offset`."""
    return durable.head(run_id)


@router.get("/api/ingest/{run_id}/stream")
async def read_stream(
    request: Request,
    run_id: str,
    offset: str = "-1",
    live: Literal["long-poll", "sse"] | None = None,
    cursor: str | None = None,
) -> Response:
    """The run's events after an offset, by the Durable Streams read protocol."""
    return await durable.get(run_id, offset, live, cursor, request.headers.get("If-None-Match", ""))


@router.page("/ingest-live")
def page(request: Request, run: Filter = None) -> str:
    known = _runs(request, 20)
    shown = next((one for one in known if run in (None, one.run_id)), None)
    if run and not shown:
        raise NotFoundError(f"No stored ingest run has the id {run}. The last 20 are kept.")
    return render("ingest", request, runs=known, run=shown)
