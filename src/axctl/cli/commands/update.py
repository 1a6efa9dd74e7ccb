"""`ax update`."""

import click

from axctl.cli.options import emit, json_flag
from axctl.setup import text as present
from axctl.setup import update


@click.command("update")
@click.option("--check", is_flag=True, help="Only say whether there is an update.")
@json_flag
def command(check: bool, as_json: bool) -> None:
    """Update ax from the git URL or folder that it was installed from."""
    if check:
        emit(update.check(), as_json, present.release)
    else:
        emit({"result": update.upgrade()}, as_json, lambda done: done["result"])
