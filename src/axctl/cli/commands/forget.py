"""`ax forget`."""

import sys
from dataclasses import replace

import click

from axctl.base.errors import RefusedError
from axctl.base.output import lines
from axctl.base.text import counted, printable
from axctl.cli.options import emit, json_flag
from axctl.ingest.forget import Forgotten, chosen_lesson, chosen_sessions, forget, forget_lesson
from axctl.setup import backup

_MOST_NAMED = 5


def _named(session_ids: list[str]) -> str:
    more = ", ..." if len(session_ids) > _MOST_NAMED else ""
    return f"{counted(len(session_ids), 'session')} ({', '.join(session_ids[:_MOST_NAMED])}{more})"


def _as_text(done: Forgotten) -> str:
    said = lines(
        f"Forgot {_named(done.sessions)}. The harness's own files were left alone, and ingest will skip them."
        if done.sessions
        else None,
        f"Removed {counted(len(done.lessons_removed), 'lesson')}." if done.lessons_removed else None,
        f"A copy of some of the same turns stays with {_named(done.sharing_history)}."
        if done.sharing_history
        else None,
        *(
            f"This stays, because you accepted it: {one.text}\n  ax forget --lesson={one.id}  # Remove it too"
            for one in done.lessons_kept
        ),
        *done.notes,
        f"Cleaned {counted(len(done.backups_cleaned), 'backup')}." if done.backups_cleaned else None,
        *(f"This backup still holds a forgotten session: {path}" for path in done.backups_holding),
        "  ax forget --backups  # Clean them" if done.backups_holding else None,
    )
    return said or "None of ax's own backups holds a forgotten session."


def _confirm(what: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise RefusedError(f"This would remove {what} for good. Add --yes to go ahead.")
    if not yes:
        click.confirm(printable(f"Remove {what} for good?"), abort=True, err=True)


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...")
@click.option("--project", metavar="NAME", help="Every session of this project.")
@click.option("--lesson", metavar="ID", help="A lesson, with your decisions on it and its line in any file.")
@click.option("--backups", is_flag=True, help="Also take every forgotten session out of ax's own backups.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_flag
def command(
    sessions: tuple[str, ...], project: str | None, lesson: str | None, backups: bool, yes: bool, as_json: bool
) -> None:
    """Remove sessions and their subagents for good."""
    if (given := sum(map(bool, (sessions, project, lesson)))) > 1 or not (given or backups):
        raise click.UsageError("Give either session ids, --project or --lesson.")
    done = Forgotten()
    if lesson:
        chosen = chosen_lesson(lesson)
        _confirm(f'the lesson "{chosen.text}"', yes)
        done = forget_lesson(chosen.id)
    elif given:
        session_ids = chosen_sessions(sessions, project)
        _confirm(_named(session_ids), yes)
        done = forget(session_ids)
    holding = backup.holding_forgotten()
    if holding and not (backups or yes) and sys.stdin.isatty():
        backups = click.confirm(f"Clean {counted(len(holding), 'backup')} of forgotten sessions too?", True, err=True)
    if backups:
        backup.clean(holding)
    emit(
        replace(done, backups_cleaned=holding) if backups else replace(done, backups_holding=holding), as_json, _as_text
    )
