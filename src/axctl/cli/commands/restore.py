"""`ax restore`."""

import click

from axctl.base.output import lines
from axctl.base.text import counted
from axctl.cli.options import emit, json_flag
from axctl.setup.backup import Backup, restore


def _as_text(done: Backup) -> str:
    return lines(
        f"Restored {counted(done.sessions, 'session')} and {counted(done.retros, 'retro')}.",
        f"Left out {counted(len(done.left_out), 'session')} that you have forgotten since. "
        "Add --with-forgotten to bring back all that the backup holds."
        if done.left_out
        else None,
        f"That includes {counted(len(done.brought_back), 'session')} that you had forgotten."
        if done.brought_back
        else None,
        done.previous_store and f"The store that it replaced is kept at {done.previous_store}",
    )


@click.command("restore")
@click.argument("file")
@click.option("--with-forgotten", is_flag=True, help="Also bring back the sessions that were forgotten since.")
@json_flag
def command(file: str, with_forgotten: bool, as_json: bool) -> None:
    """Replace the graph with a backup. The current store is kept beside it."""
    emit(restore(file, with_forgotten=with_forgotten), as_json, _as_text)
