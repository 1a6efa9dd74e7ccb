"""`ax serve`."""

import click

from axctl.cli.options import say


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8520, help="The port (8520); 0 takes any.")
def command(port: int) -> None:
    """Serve the dashboard on 127.0.0.1."""
    from axctl.web.server import serve

    serve(port, lambda url: say(f"The dashboard is at {url} (Ctrl-C stops it)"))
