"""The stored events of each ingest run: append, and read from an offset."""

import json
import os
import time
from typing import Any

from axctl.base import clock, paths
from axctl.base.patterns import lazy_pattern

Event = dict[str, Any]

_RUNS_KEPT = 20
_RUN_ID = lazy_pattern(r"[0-9a-f]{20}")


def new_run_id() -> str:
    """Ids sort by when they were made, by the real clock."""
    return f"{time.time_ns():016x}{os.urandom(2).hex()}"


def _path(run_id: str) -> str:
    return paths.data("streams", f"{run_id}.jsonl")


def run_ids() -> list[str]:
    """The stored runs, oldest first."""
    names = os.listdir(paths.data("streams")) if os.path.isdir(paths.data("streams")) else []
    return sorted(run_id for name in names if _RUN_ID.fullmatch(run_id := name.removesuffix(".jsonl")))


def read(run_id: str, after: int = 0) -> list[Event] | None:
    """The events whose `seq` is above `after`; None for an unknown run."""
    if not _RUN_ID.fullmatch(run_id):
        return None
    try:
        with open(_path(run_id), "rb") as file:
            return [json.loads(line) for line in file.readlines()[after:] if line.endswith(b"\n")]
    except FileNotFoundError:
        return None


class Stream:
    def __init__(self, run_id: str) -> None:
        paths.data_directory("streams")
        self.run_id = run_id
        with open(_path(run_id), "a+b") as file:
            file.seek(0)
            content = file.read()
            file.truncate(content.rfind(b"\n") + 1)  # A crash may have left half an event.
        self._seq = content.count(b"\n")

    def append(self, kind: str, **fields: object) -> Event:
        event = {"seq": self._seq + 1, "kind": kind, "run_id": self.run_id, "ts": clock.now(), **fields}
        with open(_path(self.run_id), "ab") as file:
            file.write(json.dumps(event).encode() + b"\n")
        self._seq += 1
        return event


def tidy() -> None:
    """Close the runs that crashed, and drop the oldest. Call it only while holding the ingest lock."""
    known = run_ids()
    for run_id in known[: 1 - _RUNS_KEPT]:
        os.remove(_path(run_id))
    for run_id in known[-1:]:
        if [event["kind"] for event in read(run_id) or []][-1:] != ["run_finished"]:
            Stream(run_id).append("run_finished", status="failed", duration_ms=None)
