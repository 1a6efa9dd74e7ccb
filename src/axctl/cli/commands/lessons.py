"""`ax lessons`."""

import click

from axctl.cli.options import emit, here_flag, json_flag, limit_flag
from axctl.lessons import listing as queries
from axctl.lessons import text as present
from axctl.store import database
from axctl.store.lookup import repository_here


@click.group("lessons", invoke_without_command=True)
@here_flag
@limit_flag(10)
@click.option("--error", metavar="TEXT", help="Only the lessons for this failure.")
@click.option("--all", "include_retired", is_flag=True, help="Add retired lessons.")
@json_flag
@click.pass_context
def command(
    ctx: click.Context, here: bool, limit: int, error: str | None, include_retired: bool, as_json: bool
) -> None:
    """What keeps failing, and what fixed it."""
    if ctx.invoked_subcommand:
        return
    with database.reading() as store:
        repository_id = repository_here(store) if here else None
        found = queries.lessons(
            store, repository_id=repository_id, limit=limit, error=error, include_retired=include_retired
        )
    emit(found, as_json, present.lessons)


@command.command()
@click.argument("lesson_id")
@json_flag
def show(lesson_id: str, as_json: bool) -> None:
    """One lesson, with its evidence."""
    with database.reading() as store:
        emit(queries.lesson(store, lesson_id), as_json, present.lesson)


@command.command()
@here_flag
@json_flag
def backtest(here: bool, as_json: bool) -> None:
    """Replay the history: which mistakes would the agent already have been told about?"""
    from axctl.lessons.backtest import backtest as replay
    from axctl.lessons.backtest_text import backtest as as_text

    with database.reading() as store:
        emit(replay(store, repository_here(store) if here else None), as_json, as_text)
