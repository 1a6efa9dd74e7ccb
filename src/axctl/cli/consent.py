"""Asking before a user's text goes to a model."""

import sys

import click

from axctl.base.errors import RefusedError
from axctl.cli.options import warn


def may_send(estimate: str, *, yes: bool, refusal: str = "") -> bool:
    """The estimate is shown even where `refusal`, or the lack of a terminal, then stops the command."""
    warn(estimate)
    if refusal or not (yes or sys.stdin.isatty()):
        raise RefusedError(refusal or "Nothing was sent. Add --yes to send it.")
    return yes or click.confirm("Send it?", err=True)
