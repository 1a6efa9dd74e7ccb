"""`ax evidence`."""

import click

from axctl.cli.options import emit, json_flag
from axctl.improve import evidence as queries
from axctl.improve import evidence_text as present
from axctl.store import database


@click.group("evidence")
def command() -> None:
    """Small digests of recent sessions."""


@command.command("session-summary")
@json_flag
def session_summary(as_json: bool) -> None:
    """The 5 latest sessions."""
    with database.reading() as store:
        emit(queries.session_summary(store), as_json, present.session_summary)


@command.command()
@json_flag
def weekly(as_json: bool) -> None:
    """Repeated failures and unchecked edits of the last 7 days, with draft guidance."""
    with database.reading() as store:
        emit(queries.weekly(store), as_json, present.weekly)


@command.command("guidance-next")
@json_flag
def guidance_next(as_json: bool) -> None:
    """The 5 best open guidance proposals, with how often each problem occurs now."""
    with database.reading() as store:
        emit(queries.guidance_next(store), as_json, present.guidance_next)
