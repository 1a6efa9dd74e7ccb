"""The stored events of each ingest run: append, and read from an offset."""

import json
import os
import time
from contextlib import suppress
from typing import Any

from axctl.base import clock, paths
from axctl.base.patterns import lazy_pattern

Event = dict[str, Any]

# How a run ends whose process did not say.
DIED = {"status": "failed", "duration_ms": None}
_RUNS_KEPT = 20
_RUN_ID = lazy_pattern(r"[0-9a-f]{20}")


def new_run_id() -> str:
    """Ids sort by when they were made, by the real clock."""
    return f"{time.time_ns():016x}{os.urandom(2).hex()}"


def _path(run_id: str) -> str:
    return paths.data("streams", f"{run_id}.jsonl")


def run_ids() -> list[str]:
    """The stored runs, oldest first."""
    names = (os.path.basename(path).removesuffix(".jsonl") for path in paths.files_in("streams"))
    return list(filter(_RUN_ID.fullmatch, names))


def _whole_events(run_id: str) -> tuple[list[Event], int]:
    """The events up to the first that is cut short or damaged, and their size in bytes."""
    events: list[Event] = []
    size = 0
    with open(_path(run_id), "rb") as file, suppress(ValueError, TypeError, KeyError, RecursionError):
        for line in file:
            event = json.loads(line)
            if not (line.endswith(b"\n") and event["seq"] == len(events) + 1 and event["kind"]):
                break
            events.append(event)
            size += len(line)
    return events, size


def read(run_id: str) -> list[Event] | None:
    """None for an unknown run."""
    with suppress(OSError):
        return _whole_events(run_id)[0] if _RUN_ID.fullmatch(run_id) else None
    return None


class Stream:
    """A record of a run must never stop the run. After a failed write it stays as it is, for `tidy` to close."""

    def __init__(self, run_id: str, seq: int = 0) -> None:
        self.run_id, self._seq, self._is_broken = run_id, seq, False

    def append(self, kind: str, **fields: object) -> Event:
        self._seq += 1
        event = {"seq": self._seq, "kind": kind, "run_id": self.run_id, "ts": clock.now(), **fields}
        try:
            if self._seq == 1:
                paths.data_directory("streams")
            if not self._is_broken:
                with open(_path(self.run_id), "ab") as file:
                    file.write(json.dumps(event).encode() + b"\n")
        except OSError:
            self._is_broken = True
        return event


def tidy() -> None:
    """Close the runs that crashed, and drop the oldest. Call it only while holding the ingest lock."""
    known = run_ids()
    with suppress(OSError):
        for run_id in known[: 1 - _RUNS_KEPT]:
            os.remove(_path(run_id))
        for run_id in known[-1:]:
            events, size = _whole_events(run_id)
            if not is_finished(events):
                os.truncate(_path(run_id), size)
                Stream(run_id, len(events)).append("run_finished", **DIED)


def is_finished(events: list[Event]) -> bool:
    return bool(events) and events[-1]["kind"] == "run_finished"
