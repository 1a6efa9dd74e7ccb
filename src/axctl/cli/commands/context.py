"""`ax context`."""

import os

import click

from axctl.cli.options import comma_list, emit, json_flag
from axctl.insights.files.blocks import context
from axctl.insights.files.context import file_context
from axctl.store import database


@click.command("context")
@click.argument("words", nargs=-1, metavar="[file] TASK...")
@click.option("--files", metavar="A,B", help="Files to look up, besides those that the task names.")
@json_flag
def command(words: tuple[str, ...], files: str | None, as_json: bool) -> None:
    """What history knows about the files that a task touches."""
    task = " ".join(words[1:] if words[:1] == ("file",) else words).strip()
    if not task and not comma_list(files):
        raise click.UsageError("Describe the task, or name files with --files")
    with database.reading() as store:
        emit(file_context(store, task, os.getcwd(), comma_list(files)), as_json, context)
