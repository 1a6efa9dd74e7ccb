"""`ax sessions`."""

import os
from typing import get_args

import click

from axctl.base.period import Period
from axctl.cli.first_answer import read_for_answer
from axctl.cli.options import (
    DAYS,
    Command,
    emit,
    json_flag,
    limit_flag,
    period_flags,
    project_flag,
    scope_flags,
    warn,
)
from axctl.insights.sessions.compare import compare_sessions
from axctl.insights.sessions.compare_text import comparison
from axctl.insights.sessions.detail import show_session
from axctl.sessions import text as present
from axctl.sessions import windows
from axctl.sessions.listing import Sort, list_sessions
from axctl.store import database
from axctl.store.scope import Scope, chosen_repositories


def _list_flags(function: Command) -> Command:
    subagents = click.option("--include-subagents", is_flag=True, help="List subagents too.")
    return subagents(limit_flag(50)(json_flag(function)))


def _stale_flags(function: Command) -> Command:
    threshold = click.option(
        "--stale-threshold",
        type=click.IntRange(0),
        default=5,
        metavar="N",
        help="Ingest up to N new or grown transcripts first (5).",
    )
    return threshold(click.option("--no-stale-check", is_flag=True, help="Do not look for new transcripts.")(function))


def _catch_up(threshold: int) -> None:
    from axctl.ingest.freshness import catch_up

    read_for_answer(here=True)
    if warning := catch_up(os.getcwd(), threshold):
        warn(warning)


@click.group("sessions")
def command() -> None:
    """Find and read past sessions."""


@command.command("list")
@scope_flags(source=True)
@click.option("--sort", type=click.Choice(get_args(Sort)), default="newest", help="What comes first (newest).")
@_list_flags
def list_(scope: Scope, sort: Sort, include_subagents: bool, limit: int, as_json: bool) -> None:
    """All sessions, newest first."""
    with database.reading() as store:
        found = list_sessions(
            store,
            scope,
            sort=sort,
            include_subagents=include_subagents,
            limit=limit,
        )
    emit(found, as_json, present.sessions)


@command.command()
@period_flags(14, "--days", "How far to look back")
@_stale_flags
@_list_flags
def here(
    period: Period, stale_threshold: int, no_stale_check: bool, include_subagents: bool, limit: int, as_json: bool
) -> None:
    """Recent sessions of this repository, in any of its checkouts."""
    if not no_stale_check:
        _catch_up(stale_threshold)
    with database.reading() as store:
        found = windows.sessions_here(store, os.getcwd(), period, include_subagents=include_subagents, limit=limit)
    emit(found, as_json, present.sessions)


@command.command()
@click.argument("date")
@click.option("--days", type=DAYS, default=3, help="How far to look on either side (3).")
@project_flag
@_list_flags
def around(date: str, days: int, project: str | None, include_subagents: bool, limit: int, as_json: bool) -> None:
    """Sessions around a day (a date, today or yesterday) or an ISO time."""
    read_for_answer()
    with database.reading() as store:
        repositories = chosen_repositories(store, project)
        found = windows.sessions_around(
            store, date, days=days, repository_ids=repositories, include_subagents=include_subagents, limit=limit
        )
    emit(found, as_json, present.sessions)


@command.command()
@click.argument("sha")
@_stale_flags
@_list_flags
def near(
    sha: str, stale_threshold: int, no_stale_check: bool, include_subagents: bool, limit: int, as_json: bool
) -> None:
    """Sessions that led up to a commit, with those that produced it first."""
    if not no_stale_check:
        _catch_up(stale_threshold)
    with database.reading() as store:
        found = windows.sessions_near(store, os.getcwd(), sha, include_subagents=include_subagents, limit=limit)
    emit(found, as_json, present.sessions)


@command.command()
@click.argument("session_id")
@click.option("--expand", multiple=True, metavar="ID", help="Open this subagent too. It may be repeated.")
@click.option("--all", "expand_all", is_flag=True, help="Open every subagent.")
@click.option("--by-role", is_flag=True, help="Group skills by role.")
@click.option("--turns", is_flag=True, help="Add the conversation.")
@click.option("--turn", type=click.IntRange(0, 2**31), metavar="N", help="Only the conversation around this turn.")
@json_flag
def show(
    session_id: str,
    expand: tuple[str, ...],
    expand_all: bool,
    by_role: bool,
    turns: bool,
    turn: int | None,
    as_json: bool,
) -> None:
    """One session, as Markdown."""
    from axctl.costs.repricing import priced_graph
    from axctl.insights.sessions.detail_text import excerpt, session

    read_for_answer()
    with priced_graph() as store:
        found = show_session(
            store, session_id, with_turns=turns, turn=turn, expand=expand, expand_all=expand_all, by_role=by_role
        )
    emit(found, as_json, session if turn is None else excerpt)


@command.command()
@click.argument("session_ids", nargs=-1, required=True)
@click.option("--turns", is_flag=True, help="Add the figures of each turn.")
@json_flag
def compare(session_ids: tuple[str, ...], turns: bool, as_json: bool) -> None:
    """Two or more sessions side by side."""
    from axctl.costs.repricing import priced_graph

    read_for_answer()
    with priced_graph() as store:
        emit(compare_sessions(store, session_ids, with_turns=turns), as_json, comparison)
