"""`ax lessons`."""

import os

import click

from axctl.base.errors import RefusedError
from axctl.cli import lesson_checks, lesson_wishes
from axctl.cli.options import emit, here_flag, json_flag, limit_flag, say
from axctl.lessons import listing as queries
from axctl.lessons import text as present
from axctl.lessons.learning.pricing import closing_offer
from axctl.store import database
from axctl.store.lookup import repository_at, repository_here


@click.group("lessons", invoke_without_command=True)
@here_flag
@limit_flag(10)
@click.option("--error", metavar="TEXT", help="Only the lessons for this failure.")
@click.option("--all", "include_retired", is_flag=True, help="Add muted and retired lessons.")
@json_flag
@click.pass_context
def command(
    ctx: click.Context, here: bool, limit: int, error: str | None, include_retired: bool, as_json: bool
) -> None:
    """What keeps failing and what you keep saying, as later sessions are told it."""
    if ctx.invoked_subcommand:
        return
    with database.reading() as store:
        repository_id = repository_here(store) if here else None
        found = queries.lessons(
            store,
            repository_id=repository_id,
            limit=limit,
            error=error,
            include_retired=include_retired,
            seen_from=repository_at(store, os.getcwd()),
        )
        offer = None if as_json or error else closing_offer(store, os.getcwd())
    emit(found, as_json, present.lessons)
    if offer:
        say(f"\n{offer}")


@command.command()
@click.argument("lesson_id")
@json_flag
def show(lesson_id: str, as_json: bool) -> None:
    """One lesson, with its evidence."""
    with database.reading() as store:
        emit(queries.lesson(store, lesson_id, repository_at(store, os.getcwd())), as_json, present.lesson)


@command.command()
@here_flag
@json_flag
def backtest(here: bool, as_json: bool) -> None:
    """Replay the history: which mistakes would the agent already have been told about?"""
    from axctl.lessons.backtest import backtest as replay
    from axctl.lessons.backtest_text import backtest as as_text

    with database.reading() as store:
        emit(replay(store, repository_here(store) if here else None), as_json, as_text)


def _decide(action: str, lesson_id: str, as_json: bool) -> None:
    from axctl.improve import lesson_actions

    with database.writing() as store:
        emit(getattr(lesson_actions, action)(store, lesson_id), as_json, present.decided)


@command.command()
@click.argument("lesson_id")
@json_flag
def accept(lesson_id: str, as_json: bool) -> None:
    """Have the hooks tell a suggested lesson. No file is written."""
    _decide("accept", lesson_id, as_json)


@command.command()
@click.argument("lesson_id")
@json_flag
def mute(lesson_id: str, as_json: bool) -> None:
    """Stop telling a lesson, whatever new evidence comes."""
    _decide("mute", lesson_id, as_json)


@command.command()
@click.argument("lesson_id")
@json_flag
def restore(lesson_id: str, as_json: bool) -> None:
    """Bring back a lesson that was muted, rejected or retired."""
    _decide("restore", lesson_id, as_json)


@command.command()
@click.argument("lesson_id")
@click.option("--text", help="The new wording.")
@click.option("--check", metavar="JSON", help="The new check; null takes it away.")
@json_flag
def edit(lesson_id: str, text: str | None, check: str | None, as_json: bool) -> None:
    """Reword a lesson or set its check. The edit outlives later ingests."""
    from axctl.improve import lesson_actions

    if text is None and check is None:
        raise RefusedError("Give --text, --check or both")
    with database.writing() as store:
        emit(lesson_actions.edit(store, lesson_id, text=text, check=check), as_json, present.decided)


command.add_command(lesson_checks.replay)
command.add_command(lesson_checks.enforce)
command.add_command(lesson_wishes.add)
command.add_command(lesson_wishes.review)
