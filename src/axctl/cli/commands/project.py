"""`ax project`."""

import os
import sys

import click

from axctl.cli.options import COUNT, emit, json_flag, warn
from axctl.project import context as queries
from axctl.project import text as present
from axctl.project.verify import verify as run_checks
from axctl.store import database


@click.group("project")
def command() -> None:
    """Ground an agent in this repository."""


@command.command()
@json_flag
def context(as_json: bool) -> None:
    """What an agent should know before it starts."""
    with database.reading() as store:
        emit(queries.project_context(store, os.getcwd()), as_json, present.context)


@command.command()
@click.option("--dry-run", is_flag=True, help="List the checks, and run none.")
@click.option("--all", "everything", is_flag=True, help="Every check, whatever has changed.")
@click.option("--timeout", type=COUNT, metavar="SECONDS", default=600, help="For each check (600).")
@json_flag
def verify(dry_run: bool, everything: bool, timeout: int, as_json: bool) -> None:
    """Run the project's own checks on the uncommitted changes. Exits 1 when a required one fails."""
    result = run_checks(
        os.getcwd(), everything=everything, dry_run=dry_run, timeout=timeout, on_start=lambda line: warn(f"$ {line}")
    )
    emit(result, as_json, present.verification)
    if not result.ok:
        sys.exit(1)


@command.command()
@json_flag
def harness(as_json: bool) -> None:
    """How well this repository is set up for agents."""
    with database.reading() as store:
        emit(queries.project_harness(store, os.getcwd()), as_json, present.harness)
