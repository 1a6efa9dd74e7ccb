"""`ax forget`."""

import sys

import click

from axctl.base.errors import RefusedError
from axctl.base.text import counted, printable
from axctl.cli.options import emit, json_flag
from axctl.ingest.forget import Forgotten, chosen_sessions, forget

_MOST_NAMED = 5


def _named(session_ids: list[str]) -> str:
    more = ", ..." if len(session_ids) > _MOST_NAMED else ""
    return f"{counted(len(session_ids), 'session')} ({', '.join(session_ids[:_MOST_NAMED])}{more})"


def _as_text(result: Forgotten) -> str:
    text = f"Forgot {_named(result.sessions)}. The harness's own files were left alone, and ingest will skip them."
    if result.sharing_history:
        text += f"\nA copy of some of the same turns stays with {_named(result.sharing_history)}."
    return text


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...")
@click.option("--project", metavar="NAME", help="Every session of this project.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_flag
def command(sessions: tuple[str, ...], project: str | None, yes: bool, as_json: bool) -> None:
    """Remove sessions and their subagents for good."""
    if bool(sessions) == bool(project):
        raise click.UsageError("Give either session ids or --project.")
    chosen = chosen_sessions(sessions, project)
    if not yes and not sys.stdin.isatty():
        raise RefusedError(f"This would remove {_named(chosen)} for good. Add --yes to go ahead.")
    if not yes:
        click.confirm(printable(f"Remove {_named(chosen)} for good?"), abort=True, err=True)
    emit(forget(chosen), as_json, _as_text)
