"""`ax team`."""

import os
import sys

import click

from axctl.base.errors import RefusedError
from axctl.base.period import Period
from axctl.cli.options import emit, json_flag, limit_flag, period_flags, say, warn
from axctl.store import database
from axctl.store.lookup import repository_here
from axctl.team import membership, reports, server, sync
from axctl.team import text as present


@click.group("team")
def command() -> None:
    """Pool this repository's lessons and trials with a team, through PostgreSQL."""


@command.command("join")
@click.option("--yes", is_flag=True, help="Join without asking.")
@json_flag
def join(yes: bool, as_json: bool) -> None:
    """Show what would be sent, and opt this repository in. Nothing is sent until a sync."""
    tell = warn if as_json else say
    with database.writing() as store:
        repository = membership.repository_to_join(store, os.getcwd())
        with server.connected() as team:
            tell(present.preview(sync.preview(store, repository.id, everything=True)))
            if not yes and not sys.stdin.isatty():
                raise RefusedError(f"Not joined. To send this to {team.address}, run `ax team join --yes`.")
            if not yes:
                click.confirm(f"Send this, and the same of later sessions, to {team.address}?", abort=True, err=True)
            membership.join(store, team, repository)
    message = f"{repository.name} joined {team.address}. Now run `ax team sync`."
    emit({"joined": True, "repository": repository.name, "server": team.address}, as_json, lambda _: message)


@command.command("leave")
@click.option("--purge", is_flag=True, help="Also remove this machine's rows from the server.")
@json_flag
def leave(purge: bool, as_json: bool) -> None:
    """Opt this repository out, and drop the team's lessons here."""
    with database.writing() as store:
        emit(sync.leave(store, repository_here(store), purge=purge), as_json, present.left)


@command.command("status")
@json_flag
def status(as_json: bool) -> None:
    """What has been sent and what is pending. It needs no server."""
    with database.reading() as store:
        emit(sync.status(store, repository_here(store)), as_json, present.status)


@command.command("sync")
@click.option("--dry-run", is_flag=True, help="Show what would be sent, and contact no server.")
@json_flag
def sync_(dry_run: bool, as_json: bool) -> None:
    """Send what `ax ingest` has added, and bring back the team's lessons and trials."""
    with database.reading() if dry_run else database.writing() as store:
        if dry_run:
            emit(sync.preview(store, repository_here(store)), as_json, present.preview)
        else:
            emit(sync.sync(store, repository_here(store)), as_json, present.synced)


@command.command("lessons")
@limit_flag(10)
@json_flag
def lessons(limit: int, as_json: bool) -> None:
    """What keeps failing across the team, most sessions first."""
    with database.reading() as store:
        emit(reports.lessons(store, repository_here(store), limit), as_json, present.lessons)


@command.command("costs")
@click.option("--by", type=click.Choice(list(reports.GROUPINGS)), default="model", help="What to group by (model).")
@period_flags()
@limit_flag(20)
@json_flag
def costs(by: str, period: Period, limit: int, as_json: bool) -> None:
    """The team's tokens and cost in this repository."""
    with database.reading() as store:
        emit(reports.costs(store, repository_here(store), by, period, limit), as_json, present.costs)


@command.command("verdict")
@click.argument("id", required=False)
@json_flag
def verdict(id: str | None, as_json: bool) -> None:
    """Trials, counted across machines. ID is a trial's, its lesson's or its experiment's."""
    with database.reading() as store:
        if id:
            emit(reports.verdict(store, repository_here(store), id), as_json, present.trial)
        else:
            emit(reports.verdicts(store, repository_here(store)), as_json, present.trials)
