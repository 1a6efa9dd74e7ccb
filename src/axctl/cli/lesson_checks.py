"""`ax lessons replay` and `ax lessons enforce`."""

import click

from axctl.base.output import lines
from axctl.cli.options import emit, json_flag, limit_flag, scope_flags
from axctl.store import database
from axctl.store.scope import Scope


@click.command()
@click.argument("lesson_id", required=False)
@click.option("--check", metavar="JSON", help="Replay this check in place of a lesson's.")
@scope_flags(source=True)
@limit_flag(5)
@json_flag
def replay(lesson_id: str | None, check: str | None, scope: Scope, limit: int, as_json: bool) -> None:
    """How often did past sessions break a check?"""
    from axctl.lessons import replay_text
    from axctl.lessons.replay import replay_either

    with database.reading() as store:
        emit(replay_either(store, lesson_id, check, scope, examples=limit), as_json, replay_text.replay)


@click.command()
@click.argument("lesson_id")
@click.option("--off", is_flag=True, help="Stop enforcing it.")
@click.option("--trial", is_flag=True, help="Hold half of the new sessions to it, and compare.")
@click.option("--force", is_flag=True, help="Enforce a guard although it would have denied calls that worked.")
@json_flag
def enforce(lesson_id: str, off: bool, trial: bool, force: bool, as_json: bool) -> None:
    """Deny a call that breaks a lesson's check, once, and say what is missing."""
    from axctl.improve import decisions
    from axctl.improve.verbs import Choice
    from axctl.lessons import replay_text

    if off and trial:
        raise click.UsageError("Give --off or --trial, not both")
    with database.writing() as store:
        lesson = decisions.decide(
            store, lesson_id, Choice("stop-enforcing" if off else "enforce", is_trial=trial, force=force)
        )
    emit(lesson, as_json, lambda view: lines(replay_text.enforcement(view, is_on=not off, is_trial=trial), *view.notes))
