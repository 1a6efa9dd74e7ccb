"""On a terminal, an everyday command reads the transcripts that it needs before it answers. Scripts never wait."""

import os
import sys

import click

from axctl.base import paths
from axctl.base.period import ALL_TIME, Period
from axctl.cli.options import warn
from axctl.store import database

# This much is read in a few seconds, and so before the answer.
_BYTES_READ_AT_ONCE = 150 * 2**20
_EVERYDAY = ("week", "sessions", "recall", "costs", "lessons", "instructions", "improve", "handoff", "why", "failures")
_IS_READ, _IS_PARTIAL = "ax.is_read", "ax.is_partial"


def read_for_answer(period: Period = ALL_TIME, *, here: bool = False) -> None:
    """The sessions of the period or the repository come first. An ingest of its own then reads the rest."""
    context = click.get_current_context()
    command = context.find_root().invoked_subcommand
    is_for_a_person = sys.stdout.isatty() and not context.params.get("as_json") and command in (None, *_EVERYDAY)
    if not is_for_a_person or context.meta.get(_IS_READ):
        return
    context.meta[_IS_READ] = True
    if not (unread := _unread_bytes()):
        return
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
    if request.is_partial and report.status == "completed":
        context.meta[_IS_PARTIAL] = True
        context.find_root().call_on_close(watching.start_detached)


def _unread_bytes() -> int:
    """None of them count while the graph is whole and was read lately, or while an ingest is running."""
    from axctl.ingest import lock
    from axctl.ingest.freshness import freshness

    with database.reading() as store:
        found = freshness(store)
        if (found.state == "current" and found.read_at) or lock.is_held():
            return 0
        from axctl.ingest.plan import plan
        from axctl.store.stages import Request

        return sum(source.pending_bytes for source in plan(store, Request())) or found.state == "unfinished"


def say_if_behind(context: click.Context) -> None:
    from axctl.ingest.freshness import notice

    if context.meta.get(_IS_PARTIAL):
        warn(
            "Only these sessions are read so far, so lessons and other totals are partial. ax is now reading the rest."
        )
    elif text := notice():
        warn(text)
