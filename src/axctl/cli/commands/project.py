"""`ax project`."""

import os
import sys

import click

from axctl.base.output import lines
from axctl.cli.options import COUNT, emit, json_flag, warn
from axctl.ingest import again
from axctl.project import context as queries
from axctl.project import text as present
from axctl.project.verify import verify as run_checks
from axctl.sessions.projects import merging
from axctl.store import database


@click.group("project")
def command() -> None:
    """Ground an agent in this repository, and say which folders are one project."""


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


def _merges_as_text(result: dict[str, list[merging.Merge]]) -> str:
    said = (
        f"{one.project} ({one.path}) is part of {one.into}. To undo: {one.next[0].command}" for one in result["merges"]
    )
    return lines(*said) or "No project was merged by hand."


@command.command()
@click.argument("projects", nargs=-1, metavar="[PROJECT... INTO]")
@json_flag
def merge(projects: tuple[str, ...], as_json: bool) -> None:
    """Make projects part of the last one given, by name or path. With none, list the merges."""
    if len(projects) == 1:
        raise click.UsageError("Give the project to merge, and then the one that it is part of.")
    with database.writing() if projects else database.reading() as store:
        merges = merging.merge(store, projects[:-1], projects[-1]) if projects else merging.merges(store)
    if projects:
        again.run_stages("merge")
    emit({"merges": merges}, as_json, _merges_as_text)


@command.command()
@click.argument("project")
@json_flag
def unmerge(project: str, as_json: bool) -> None:
    """Undo a merge, by the name or path that the project had."""
    with database.writing() as store:
        undone = merging.unmerge(store, project)
    again.run_stages("unmerge")
    emit(undone, as_json, lambda one: f"{one.project} is no longer part of {one.into}.")
