"""`ax doctor`."""

import sys

import click

from axctl.cli.options import emit, json_flag
from axctl.setup import text as present
from axctl.setup.doctor import diagnose


@click.command("doctor")
@json_flag
def command(as_json: bool) -> None:
    """Check that ax is set up and working. Exits 1 when a check fails."""
    diagnosis = diagnose()
    emit(diagnosis, as_json, present.diagnosis)
    if not diagnosis.ok:
        sys.exit(1)
