"""`ax ingest`."""

import os
import sys

import click

from axctl.base import paths
from axctl.cli import progress
from axctl.cli.options import DAYS, comma_list, emit, json_flag, say
from axctl.ingest import pipeline
from axctl.ingest import text as present
from axctl.ingest.plan import plan
from axctl.store import database
from axctl.store.stages import Request

_FIRST_LESSONS = 3


@click.command("ingest")
@click.argument("where", type=click.Choice(["here"]), required=False, metavar="[here]")
@click.option("--since", type=DAYS, help="Only transcripts changed in the last so many days.")
@click.option("--stages", metavar="A,B", help="Run only these stages.")
@click.option("--derive-only", is_flag=True, help="Run only the stages that read the graph.")
@click.option("--reset", is_flag=True, help="Rebuild from what is on disk. What is no longer there is kept.")
@click.option("--reparse", metavar="STAGES|all", help="Read unchanged files again.")
@click.option("--dry-run", is_flag=True, help="Say what would be read, and write nothing.")
@click.option(
    "--progress",
    "style",
    type=click.Choice(["auto", "plain", "json", "off"]),
    default="auto",
    envvar="AX_PROGRESS",
    help="How progress is shown on standard error.",
)
@json_flag
def command(
    where: str | None,
    since: int | None,
    stages: str | None,
    derive_only: bool,
    reset: bool,
    reparse: str | None,
    dry_run: bool,
    style: str,
    as_json: bool,
) -> None:
    """Read new transcripts into the graph. With `here`, only those of the current repository."""
    directory = None
    if where:
        from axctl.ingest.here import checkout_of

        directory = checkout_of(os.getcwd())
    request = Request(since, comma_list(stages), derive_only, reset, comma_list(reparse), directory)
    if dry_run:
        with database.reading() as store:
            emit({"sources": plan(store, request)}, as_json, lambda result: present.plan(result["sources"]))
        return
    is_first = not os.path.exists(paths.store_file())
    with progress.listener(style) as listener:
        report = pipeline.ingest(request, listener)
    if warnings := present.warnings(report):
        progress.report(warnings)
    emit(report, as_json, present.report)
    if is_first and not as_json:
        _show_first_lessons()
    if report.status == "failed":
        sys.exit(1)


def _show_first_lessons() -> None:
    from axctl.lessons.listing import lessons
    from axctl.lessons.text import entries

    with database.reading() as store:
        found = lessons(store, limit=_FIRST_LESSONS)
    if found.lessons:
        say(f"\nWhat keeps failing:\n\n{entries(found.lessons)}")
    if found.total_count > len(found.lessons):
        say(f"\nThere are {found.total_count} lessons; see `ax lessons`.")
