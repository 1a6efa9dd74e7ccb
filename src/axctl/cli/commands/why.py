"""`ax why`."""

import os
from typing import Any

import click

from axctl.cli.asking import flags
from axctl.cli.options import emit, json_flag
from axctl.memory.why import text
from axctl.memory.why.tracing import why
from axctl.store import database


@click.command("why")
@click.argument("target")
@flags(why)
@json_flag
def command(target: str, as_json: bool, **asked: Any) -> None:
    """The request and the reasoning behind a line, a file or a commit.

    TARGET is FILE:LINE, FILE:FIRST-LAST, a file, or any revision that git knows.
    """
    with database.reading() as store:
        emit(why(store, target, directory=os.getcwd(), **asked), as_json, text.why)
