"""`ax restore`."""

import click

from axctl.base.text import counted
from axctl.cli.options import emit, json_flag
from axctl.setup.backup import Backup, restore


def _as_text(done: Backup) -> str:
    kept = f"\nThe store that it replaced is kept at {done.previous_store}" if done.previous_store else ""
    return f"Restored {counted(done.sessions, 'session')} and {counted(done.retros, 'retro')}.{kept}"


@click.command("restore")
@click.argument("file")
@json_flag
def command(file: str, as_json: bool) -> None:
    """Replace the graph with a backup. The current store is kept beside it."""
    emit(restore(file), as_json, _as_text)
