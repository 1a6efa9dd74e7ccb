"""`ax backup`."""

import click

from axctl.base.text import counted
from axctl.cli.options import emit, json_flag


@click.command("backup")
@click.argument("file", required=False)
@json_flag
def command(file: str | None, as_json: bool) -> None:
    """Write all that ax has stored to one file; by default under the data directory."""
    from axctl.setup.backup import backup

    emit(
        backup(file),
        as_json,
        lambda made: (
            f"Backed up {counted(made.sessions, 'session')} and {counted(made.retros, 'retro')} to {made.path}"
        ),
    )
