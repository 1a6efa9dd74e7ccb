"""`ax retro`."""

import json
import os
from typing import IO

import click

from axctl.app.retros import emit_retro
from axctl.cli.options import emit, here_flag, json_flag, limit_flag, since_flag
from axctl.errors import RefusedError
from axctl.present import retros as present
from axctl.queries.common import repository_here
from axctl.queries.retros import list_retros
from axctl.records import RetroSource
from axctl.store import database


@click.group("retro")
def command() -> None:
    """Write and read retros."""


@command.command("emit")
@click.option("--session", envvar="AX_SESSION_ID", help="The default is the newest session in this repository.")
@click.option("--from-file", type=click.File("rb"), help="The retro as JSON; - reads standard input.")
@click.option("--source", type=click.Choice(["manual", "stop_hook", "model"]), default="manual", help="Who wrote it.")
@click.option("--tried", help="What the agent set out to do.")
@click.option("--worked", help="What landed.")
@click.option("--failed", help="Dead ends and corrections.")
@click.option("--next", help="What the next session should do differently.")
@json_flag
def emit_(
    session: str | None, from_file: IO[bytes] | None, source: RetroSource, as_json: bool, **fields: str | None
) -> None:
    """Store a retro. With no content, work one out from the session's evidence."""
    content: object = fields if any(value is not None for value in fields.values()) else None
    if from_file:
        if content:
            raise RefusedError("Give --from-file or the fields as flags, not both")
        try:
            content = json.load(from_file) or {}
        except (ValueError, RecursionError) as error:
            raise RefusedError(f"The retro is not valid JSON: {error}") from error
    with database.writing() as store:
        emit(emit_retro(store, content, session, source, os.getcwd()), as_json, present.retro)


@command.command("list")
@since_flag()
@here_flag
@limit_flag(20)
@json_flag
def list_(since: int | None, here: bool, limit: int, as_json: bool) -> None:
    """Retros, newest first."""
    with database.reading() as store:
        repository_id = repository_here(store) if here else None
        found = list_retros(store, repository_id=repository_id, since_days=since, limit=limit)
    emit(found, as_json, present.retros)
