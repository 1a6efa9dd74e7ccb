"""`ax handoff`."""

import os

import click

from axctl.cli.options import COUNT, emit, json_flag, warn
from axctl.store import database

_MOST_TRANSCRIPTS_READ = 500


@click.command("handoff")
@click.argument("session", required=False)
@click.option("--branch", metavar="NAME", help="The work on this branch.")
@click.option("--pr", type=COUNT, metavar="N", help="The work on this pull request.")
@click.option("--max-chars", type=COUNT, metavar="N", default=9_000, help="At most N characters (9,000).")
@json_flag
def command(session: str | None, branch: str | None, pr: int | None, max_chars: int, as_json: bool) -> None:
    """Where the work on this branch stands, for whoever carries it on."""
    from axctl.memory.handoff.handoff import handoff

    _catch_up(session)
    with database.reading() as store:
        found = handoff(store, os.getcwd(), session=session, branch=branch, pr=pr, max_chars=max_chars)
    emit(found, as_json, lambda result: result.text)


def _catch_up(session: str | None) -> None:
    """The session to hand over has often only just stopped."""
    from axctl.ingest.freshness import catch_up
    from axctl.memory.handoff.handoff import directory_to_read

    with database.reading() as store:
        directory = directory_to_read(store, os.getcwd(), session)
    if directory and (warning := catch_up(directory, _MOST_TRANSCRIPTS_READ)):
        warn(warning)
