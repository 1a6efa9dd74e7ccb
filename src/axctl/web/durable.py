"""The read side of the Durable Streams protocol, over an ingest run's events."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from fastapi import Response
from fastapi.responses import JSONResponse, StreamingResponse

from axctl.base.errors import NotFoundError, RefusedError
from axctl.ingest.stream import Event, is_finished
from axctl.web import runs

LONGEST_WAIT_SECONDS = 25.0
_POLL_SECONDS = 0.05
_CURSOR_SECONDS = 20


class Batch(NamedTuple):
    events: list[Event]
    tail: int
    is_closed: bool

    @property
    def offset(self) -> str:
        """Offsets are of one width, so that they sort as text."""
        return f"{self.tail:016d}"


def _read(run_id: str, after: int = 0) -> Batch:
    if (events := runs.events_of(run_id)) is None:
        raise NotFoundError(f"No stored ingest run has the id {run_id}")
    return Batch(events[after:], len(events), is_finished(events))


def _position(offset: str, tail: int) -> int:
    if offset == "now":
        return tail
    if offset in ("-1", "0"):
        return 0
    if not re.fullmatch("[0-9]{16}", offset) or int(offset) > tail:
        raise RefusedError("The offset must be -1, now, or a Stream-Next-Offset that this stream gave")
    return int(offset)


def _cursor(given: str | None) -> str:
    """Always above the client's, so that no cache answers its next request with this answer."""
    following = int(given) + 1 if given and re.fullmatch("[0-9]{1,18}", given) else 0
    return str(max(following, int(time.time()) // _CURSOR_SECONDS))


async def _next_batch(run_id: str, after: int) -> Batch:
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while not (batch := _read(run_id, after)).events and not batch.is_closed and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
    return batch


def _headers(batch: Batch) -> dict[str, str]:
    closed = {"Stream-Closed": "true"} if batch.is_closed else {}
    return {"Stream-Next-Offset": batch.offset, "Stream-Up-To-Date": "true", **closed}


async def _server_sent(run_id: str, batch: Batch, cursor: str) -> AsyncIterator[str]:
    while True:
        control = {"streamNextOffset": batch.offset, "streamCursor": cursor, "upToDate": True}
        ending = {"streamClosed": True} if batch.is_closed else {}
        data = f"event: data\ndata: {json.dumps(batch.events)}\n\n" if batch.events else ""
        yield f"{data}event: control\ndata: {json.dumps(control | ending)}\n\n"
        if batch.is_closed:
            return
        batch = await _next_batch(run_id, batch.tail)


def head(run_id: str) -> Response:
    return Response(headers=_headers(_read(run_id)), media_type="application/json")


async def get(run_id: str, offset: str, live: str | None, cursor: str | None, known_tags: str = "") -> Response:
    after = _position(offset, _read(run_id).tail)
    if live == "sse":
        events = _server_sent(run_id, _read(run_id, after), _cursor(cursor))
        return StreamingResponse(events, media_type="text/event-stream")
    batch = await _next_batch(run_id, after) if live else _read(run_id, after)
    headers = _headers(batch) | ({"Stream-Cursor": _cursor(cursor)} if live and not batch.is_closed else {})
    if live and not batch.events:
        return Response(status_code=204, headers=headers)
    # The tail moves, so what `now` gave cannot be used again. Closing changes the tag although it adds no event.
    if offset != "now":
        headers["ETag"] = tag = f'"{run_id}:{after}:{batch.tail}:{int(batch.is_closed)}"'
        if {tag, "*"} & {known.strip().removeprefix("W/") for known in known_tags.split(",")}:
            return Response(status_code=304, headers=headers)
    return JSONResponse(batch.events, headers=headers)
