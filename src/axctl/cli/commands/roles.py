"""`ax roles`."""

import os

import click

from axctl.cli.options import emit, json_flag
from axctl.skills import text as present
from axctl.skills.roles import roles
from axctl.store import database


@click.command("roles")
@json_flag
def command(as_json: bool) -> None:
    """Every skill role, with its weight and how many skills play it."""
    with database.reading() as store:
        emit(roles(store, directory=os.getcwd()), as_json, present.roles)
