"""`ax serve`."""

import click

from axctl.cli.options import say


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=8520, help="The port (8520); 0 takes any.")
@click.option("--no-watch", is_flag=True, help="Do not ingest new work as it appears.")
def command(port: int, no_watch: bool) -> None:
    """Serve the dashboard on 127.0.0.1."""
    from axctl.web.server import serve

    serve(port, lambda url: say(f"The dashboard is at {url} (Ctrl-C stops it)"), watches=not no_watch)
