"""Showing an ingest's events on standard error."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from axctl.cli.options import warn
from axctl.ingest.pipeline import Listener
from axctl.ingest.stream import Event

_WORTH_A_LINE_MS = 500


@contextmanager
def listener(style: str = "auto") -> Iterator[Listener | None]:
    if style == "auto" and sys.stderr.isatty():
        with _bar() as update:
            yield update
    else:
        yield {"off": None, "json": _as_json}.get(style, _plain)


def report(text: str) -> None:
    """Nobody may be listening any more, as after `| head`. That is no reason to stop an ingest."""
    try:
        warn(text)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def _as_json(event: Event) -> None:
    report(json.dumps(event))


def _plain(event: Event) -> None:
    if event["kind"] == "stage_finished" and (event["counts"].get("read") or event["duration_ms"] > _WORTH_A_LINE_MS):
        counts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in event["counts"].items())
        report(f"{event['stage']}: {counts} ({event['duration_ms']:,} ms)")


@contextmanager
def _bar() -> Iterator[Listener]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")

        def update(event: Event) -> None:
            if event["kind"] == "stage_started":
                bar.update(task, description=f"{event['stage']:<16}", completed=0)
            elif event["kind"] == "stage_progress":
                bar.update(task, completed=event["current"], total=event["total"])

        yield update
