"""On a terminal, a command reads the transcripts that it needs before it answers. Scripts never wait."""

import os
import sys
import time
from contextlib import suppress

import click

from axctl.base import paths
from axctl.base.period import ALL_TIME, Period
from axctl.cli.options import warn
from axctl.ingest import lock
from axctl.store import database

# This much is read in a few seconds, and so before the answer.
_BYTES_READ_AT_ONCE = 150 * 2**20
_SECONDS_BETWEEN_LOOKS = 0.1
_IS_READ, _IS_PARTIAL = "ax.is_read", "ax.is_partial"


def read_for_answer(period: Period = ALL_TIME, *, here: bool = False) -> None:
    """The sessions of the period or the repository come first. An ingest of its own then reads the rest."""
    context = click.get_current_context()
    if not sys.stdout.isatty() or context.params.get("as_json") or has_read():
        return
    context.meta[_IS_READ] = True
    _wait_for_ingest()
    # Where nothing may be written, the graph still answers.
    with suppress(OSError):
        if unread := _unread_bytes():
            _read(context, unread, period, here)


def has_read() -> bool:
    return bool(click.get_current_context().meta.get(_IS_READ))


def _read(context: click.Context, unread: int, period: Period, here: bool) -> None:
    from axctl.cli import progress
    from axctl.ingest import pipeline, watching
    from axctl.ingest.transcripts import NAMES
    from axctl.store.stages import Request

    request = Request()
    if unread > _BYTES_READ_AT_ONCE:
        directory = paths.checkout_root(os.getcwd()) if here else None
        # Lessons mined from one period would have other counts and words a minute later.
        is_of_a_period = bool(period.after or period.before)
        stages = tuple(one.name for one in pipeline.all_stages() if one.name != "lessons") if is_of_a_period else ()
        request = Request(stages=stages, directory=directory, after=period.after, before=period.before)
    with progress.listener() as listener:
        report = pipeline.ingest(request, listener)
        # Where no session ran, the answer is about all of them.
        if request.directory and not any(one.counts.get("files") for one in report.stages if one.stage in NAMES):
            report = pipeline.ingest(request := Request(), listener)
    if report.status == "queued":
        _wait_for_ingest()
    if request.is_partial and report.status != "failed":
        context.meta[_IS_PARTIAL] = True
        context.find_root().call_on_close(watching.start_detached)


def _wait_for_ingest() -> None:
    """Show the progress of the one that is running, until it ends."""
    if not lock.is_held():
        return
    from axctl.cli import progress
    from axctl.ingest import stream

    warn("Waiting for the ingest that is running.")
    with progress.listener() as listener:
        shown = ("", 0)
        while lock.is_held():
            for run_id in stream.run_ids()[-1:]:
                for event in stream.read(run_id) or ():
                    if listener and (run_id, event["seq"]) > shown:
                        listener(event)
                        shown = (run_id, event["seq"])
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _unread_bytes() -> int:
    """An unfinished graph counts as one."""
    from axctl.ingest.freshness import is_unfinished
    from axctl.ingest.transcripts import Listing
    from axctl.store.stages import Request

    with database.reading() as store:
        return sum(unit.size or 1 for unit in Listing(store, Request()).unread()) or is_unfinished(store)


def say_if_behind(context: click.Context) -> None:
    from axctl.ingest.freshness import notice

    if context.meta.get(_IS_PARTIAL):
        warn("ax has read only what this needs, so lessons and other totals are partial. It is now reading the rest.")
    elif text := notice():
        warn(text)
