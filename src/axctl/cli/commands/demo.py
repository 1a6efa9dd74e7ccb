"""`ax demo`."""

import click

from axctl.cli.options import say


@click.command("demo")
@click.option("--serve", is_flag=True, help="Then open the dashboard on that history.")
@click.option("--port", type=click.IntRange(0, 65535), default=8520, help="The dashboard's port (8520); 0 takes any.")
def command(serve: bool, port: int) -> None:
    """Walk the loop on a made-up history in a temporary folder."""
    from axctl.setup.demo import walk

    walk(say, port if serve else None)
