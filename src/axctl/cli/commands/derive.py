"""`ax derive`."""

import click

from axctl.base.period import Period
from axctl.cli.options import emit, json_flag, period_flags
from axctl.ingest import again_text as present
from axctl.ingest.again import derive_intents, derive_signals


@click.group("derive")
def command() -> None:
    """Work out derived data again from stored rows."""


@command.command()
@period_flags()
@json_flag
def signals(period: Period, as_json: bool) -> None:
    """Recompute corrections, friction, diagnostics and skill signals."""
    emit(derive_signals(period), as_json, present.signals)


@command.command()
@click.option("--dry-run", is_flag=True, help="Count the changes, and write nothing.")
@json_flag
def intents(dry_run: bool, as_json: bool) -> None:
    """Classify each turn's intent again."""
    emit(derive_intents(dry_run=dry_run), as_json, present.intents)
