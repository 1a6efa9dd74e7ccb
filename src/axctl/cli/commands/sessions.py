"""`ax sessions`."""

import click

from axctl import clock
from axctl.cli.options import emit, json_flag, limit_flag, since_flag
from axctl.present import sessions as present
from axctl.queries.common import project_repositories
from axctl.queries.session_detail import show_session
from axctl.queries.sessions import list_sessions
from axctl.store import database


@click.group("sessions")
def command() -> None:
    """Find and read past sessions."""


@command.command("list")
@since_flag()
@click.option("--source", help="Only this harness.")
@click.option("--project", help="Only this project, by name or path.")
@click.option("--include-subagents", is_flag=True, help="List subagents too.")
@limit_flag(50)
@json_flag
def list_(
    since: int | None, source: str | None, project: str | None, include_subagents: bool, limit: int, as_json: bool
) -> None:
    """All sessions, newest first."""
    with database.reading() as store:
        found = list_sessions(
            store,
            repository_ids=project_repositories(store, project) if project else None,
            source=source,
            after=clock.days_ago(since) if since else None,
            include_subagents=include_subagents,
            limit=limit,
        )
    emit(found, as_json, present.sessions)


@command.command()
@click.argument("session_id")
@click.option("--turns", is_flag=True, help="Add the conversation.")
@json_flag
def show(session_id: str, turns: bool, as_json: bool) -> None:
    """One session, as Markdown."""
    with database.reading() as store:
        emit(show_session(store, session_id, with_turns=turns), as_json, present.session)
