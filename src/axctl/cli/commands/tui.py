"""`ax tui`."""

import sys

import click

from axctl.base.errors import RefusedError


@click.command("tui")
def command() -> None:
    """The dashboard in the terminal: the week, lessons, sessions, costs and skills."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise RefusedError("`ax tui` needs a terminal. `ax week`, `ax lessons` and `ax skills taste` print the same.")
    from axctl.tui.app import Dashboard

    dashboard = Dashboard()
    dashboard.run()
    sys.exit(dashboard.return_code)
