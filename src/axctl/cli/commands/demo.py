"""`ax demo`."""

import click

from axctl.cli.options import say


@click.command("demo")
def command() -> None:
    """Walk the loop on a made-up history in a temporary folder."""
    from axctl.app.demo import walk

    walk(say)
