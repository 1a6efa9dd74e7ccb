"""`ax version`."""

import click

from axctl import __version__
from axctl.base.output import lines
from axctl.cli.options import emit, json_flag
from axctl.setup import text as present


@click.command("version")
@click.option("--check", is_flag=True, help="Also ask ax's source for the latest.")
@click.option("--banner", is_flag=True, help="Add the wordmark.")
@json_flag
def command(check: bool, banner: bool, as_json: bool) -> None:
    """Print the version."""
    result, text = {"version": __version__}, __version__
    if check:
        from axctl.setup import update

        release = update.check()
        result, text = result | vars(release), present.release(release)
    emit(result, as_json, lambda _: lines(present.WORDMARK if banner else None, text))
