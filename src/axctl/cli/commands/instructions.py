"""`ax instructions`."""

import os
import sys

import click

from axctl.base import output
from axctl.cli.options import comma_list, emit, json_flag, say, warn
from axctl.costs.repricing import priced_graph
from axctl.instructions import text as present
from axctl.instructions.audit import audit
from axctl.store import database

_agent_flag = click.option(
    "--agent", "agents", metavar="NAMES", help="The agents that work here, in place of what the sessions show."
)


@click.group("instructions", invoke_without_command=True)
@click.option("--strict", is_flag=True, help="Exit 1 on a stale path or an unread file, for CI.")
@_agent_flag
@json_flag
@click.pass_context
def command(ctx: click.Context, strict: bool, agents: str | None, as_json: bool) -> None:
    """Audit this checkout's instruction files: who reads them, and which rules mislead or are broken."""
    if ctx.invoked_subcommand:
        return
    with priced_graph() as store:
        found = audit(store, os.getcwd(), comma_list(agents))
    emit(found, as_json, present.audit)
    if strict and not found.passes_strict:
        ctx.exit(1)


@command.command()
@click.argument("finding_id")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@_agent_flag
@json_flag
def fix(finding_id: str, yes: bool, dry_run: bool, agents: str | None, as_json: bool) -> None:
    """Mend one finding, after showing the diff."""
    from axctl.lessons import listing
    from axctl.project import instruction_fixes

    asked = (os.getcwd(), finding_id, comma_list(agents))
    with database.reading() as store:
        planned = instruction_fixes.preview(store, *asked)
    if not as_json:
        say(f"{planned.finding.path}:{planned.finding.line}: {planned.finding.text}\n")
        say(f"{planned.diff or planned.enforces}\n")
    may_ask = sys.stdin.isatty() and not as_json
    if dry_run or not (yes or (may_ask and click.confirm(f"{planned.description}?"))):
        emit(planned, as_json, lambda _: "Nothing was changed. `--yes` makes this change.")
        return
    with database.writing() as store:
        made = instruction_fixes.fix(store, *asked, shown=planned.diff)
        obstacles = listing.lesson(store, made.lesson_id).lesson.obstacle_texts if made.lesson_id else []
    emit(made, as_json, lambda done: output.lines("Done.", output.next_steps([done.undo] if done.undo else [])))
    for text in obstacles:
        warn(text)


@command.command()
@click.argument("finding_id", required=False)
@json_flag
def undo(finding_id: str | None, as_json: bool) -> None:
    """Take back a fix; by default the latest in this checkout."""
    from axctl.project import instruction_fixes

    with database.writing() as store:
        undone = instruction_fixes.undo(store, os.getcwd(), finding_id)
    emit(undone, as_json, lambda done: f"Undone: {done.description}.")
