"""`ax tui`."""

import sys

import click

from axctl.base.errors import RefusedError


@click.command("tui")
def command() -> None:
    """Browse skills in the terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise RefusedError("`ax tui` needs a terminal. `ax skills taste` prints the same list.")
    from axctl.tui.browser import SkillBrowser

    browser = SkillBrowser()
    browser.run()
    sys.exit(browser.return_code)
