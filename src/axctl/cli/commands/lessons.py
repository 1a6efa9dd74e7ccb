"""`ax lessons`."""

import os
import sys
from typing import TYPE_CHECKING

import click

from axctl.base.errors import RefusedError
from axctl.base.output import lines, next_steps
from axctl.base.steps import step
from axctl.cli import lesson_checks, lesson_wishes
from axctl.cli.options import emit, here_flag, json_flag, limit_flag, say
from axctl.lessons import listing as queries
from axctl.lessons import text as present
from axctl.lessons.learning.pricing import closing_offer
from axctl.store import database
from axctl.store.lookup import repository_at, repository_here

if TYPE_CHECKING:
    from axctl.improve.decisions import Decided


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
    from axctl.lessons.backtest import as_text
    from axctl.lessons.backtest import backtest as replay

    with database.reading() as store:
        emit(replay(store, repository_here(store) if here else None), as_json, as_text)


_dry_run_flag = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
_force_flag = click.option("--force", is_flag=True, help="Replace a file, or leave a line on another branch.")


def _report(done: "Decided", as_json: bool, *, dry_run: bool = False, can_undo: bool = True) -> None:
    said = [done.diff, "Nothing was changed."] if dry_run else [done.diff, done.message, *done.notes]
    undo = [step("Take it back", "lessons undo", done.id)] if done.decision_id and can_undo and not dry_run else []
    emit(done, as_json, lambda _: lines(*filter(None, said), "", present.decided(done), next_steps(undo)))


def _decide(
    lesson_id: str, verb: str, as_json: bool, *, force: bool = False, dry_run: bool = False, is_reminder: bool = False
) -> None:
    from axctl.improve import decisions
    from axctl.improve.verbs import Choice

    with database.reading() if dry_run else database.writing() as store:
        done = decisions.decide(store, lesson_id, Choice(verb, force=force, is_reminder=is_reminder), dry_run=dry_run)
    _report(done, as_json, dry_run=dry_run)


@command.command()
@click.argument("lesson_id")
@json_flag
def accept(lesson_id: str, as_json: bool) -> None:
    """Have the hooks tell a suggested lesson. No file is written."""
    _decide(lesson_id, "accept", as_json)


@command.command()
@click.argument("lesson_id")
@_force_flag
@_dry_run_flag
@json_flag
def write(lesson_id: str, force: bool, dry_run: bool, as_json: bool) -> None:
    """Put a lesson into the instruction file."""
    _decide(lesson_id, "write", as_json, force=force, dry_run=dry_run)


@command.command()
@click.argument("lesson_id")
@_force_flag
@_dry_run_flag
@json_flag
def erase(lesson_id: str, force: bool, dry_run: bool, as_json: bool) -> None:
    """Take a lesson out of the file again. It stays accepted."""
    _decide(lesson_id, "erase", as_json, force=force, dry_run=dry_run)


@command.command()
@click.argument("lesson_id")
@click.option("--reminder", is_flag=True, help="Keep the rule for all, and try only the reminder at its moment.")
@json_flag
def trial(lesson_id: str, reminder: bool, as_json: bool) -> None:
    """Tell a random half of new sessions, and compare."""
    _decide(lesson_id, "trial", as_json, is_reminder=reminder)


@command.command()
@click.argument("lesson_id")
@json_flag
def mute(lesson_id: str, as_json: bool) -> None:
    """Stop telling a lesson, whatever new evidence comes."""
    _decide(lesson_id, "mute", as_json)


@command.command()
@click.argument("lesson_id")
@json_flag
def restore(lesson_id: str, as_json: bool) -> None:
    """Bring back a lesson that was muted, rejected or retired."""
    _decide(lesson_id, "restore", as_json)


@command.command()
@click.argument("lesson_id")
@click.option("--text", help="The new wording.")
@click.option("--check", metavar="JSON", help="The new check; null takes it away.")
@click.option("--moment", metavar="JSON", help="When sessions are reminded of it; null takes that away.")
@click.option("--yes", is_flag=True, help="Change the file that states it without asking.")
@_dry_run_flag
@json_flag
def edit(
    lesson_id: str, text: str | None, check: str | None, moment: str | None, yes: bool, dry_run: bool, as_json: bool
) -> None:
    """Reword a lesson or set its check or moment. A file that states it follows, and a trial starts again."""
    from axctl.improve import decisions
    from axctl.improve.verbs import edit_as_typed

    if text is None and check is None and moment is None:
        raise RefusedError("Give --text, --check or --moment")
    choice = edit_as_typed(text, check, moment)
    with database.reading() if dry_run else database.writing() as store:
        done = decisions.decide(store, lesson_id, choice, dry_run=True)
        if done.diff and not (dry_run or yes or as_json) and sys.stdin.isatty():
            say(done.diff)
            click.confirm("Make this change?", default=True, abort=True, err=True)
        if not dry_run:
            done = decisions.decide(store, lesson_id, choice, shown_diff=done.diff)
    _report(done, as_json, dry_run=dry_run)


@command.command()
@click.argument("lesson_id")
@click.option(
    "--decision", metavar="ID", help="This decision, if it is still the last. `ax lessons show --json` lists them."
)
@_force_flag
@_dry_run_flag
@json_flag
def undo(lesson_id: str, decision: str | None, force: bool, dry_run: bool, as_json: bool) -> None:
    """Take back the last decision on a lesson, with all that it caused. What was measured is kept."""
    from axctl.improve import decisions

    with database.reading() if dry_run else database.writing() as store:
        done = decisions.undo(store, lesson_id, decision, force=force, dry_run=dry_run)
    _report(done, as_json, dry_run=dry_run, can_undo=False)


command.add_command(lesson_checks.replay)
command.add_command(lesson_checks.enforce)
command.add_command(lesson_wishes.add)
command.add_command(lesson_wishes.review)
