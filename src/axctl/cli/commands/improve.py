"""`ax improve`."""

import os
import re
import sys

import click

from axctl.base.errors import AxError, RefusedError
from axctl.base.proposal_forms import FORMS, STATUSES
from axctl.cli.options import DAYS, comma_list, emit, here_flag, json_flag, limit_flag, say, scope_flags, warn
from axctl.improve import listing as queries
from axctl.improve import text as present
from axctl.improve import verdicts_text as present_verdicts
from axctl.lessons.decisions import VERDICTS
from axctl.store import database
from axctl.store.lookup import repository_here
from axctl.store.scope import Scope

_form_flag = click.option("--form", metavar="A,B", help=f"Only these forms: {', '.join(FORMS)}.")


@click.group("improve")
def command() -> None:
    """Accept what recurs as a change, and see whether it helped."""


@command.command("list")
@click.option("--status", type=click.Choice([*STATUSES, "all"]), default="open", help="The default is open.")
@_form_flag
@here_flag
@limit_flag(30)
@json_flag
def list_(status: str, form: str | None, here: bool, limit: int, as_json: bool) -> None:
    """Lessons as proposals, the most useful first."""
    with database.reading() as store:
        scope = repository_here(store) if here else None
        found = queries.list_proposals(
            store, status=status, forms=comma_list(form), repository_id=scope, limit=limit, directory=os.getcwd()
        )
    emit(found, as_json, present.proposals)


@command.command()
@click.argument("proposal_id")
@json_flag
def show(proposal_id: str, as_json: bool) -> None:
    """One proposal, with its evidence and its experiment."""
    with database.reading() as store:
        emit(queries.show(store, proposal_id, os.getcwd()), as_json, present.detail)


@command.command()
@limit_flag(5)
@_form_flag
@scope_flags()
@click.option("--apply", "ask", is_flag=True, help="Ask which to accept as task files.")
@click.option("--copy", is_flag=True, help="Copy the marked text of those shown to the clipboard.")
@json_flag
def recommend(limit: int, form: str | None, scope: Scope, ask: bool, copy: bool, as_json: bool) -> None:
    """The best open proposals, ready to paste."""
    if ask and as_json:
        raise RefusedError("--apply asks questions, so it does not go with --json")
    with database.reading() as store:
        found = queries.recommend(store, scope, limit=limit, forms=comma_list(form), directory=os.getcwd())
    emit(found, as_json, present.recommendations)
    if copy and found.proposals:
        from axctl.base import clipboard

        clipboard.copy("\n\n".join(one.marked_text for one in found.proposals))
        warn("Copied. After pasting, run `ax improve lint`.")
    if ask:
        _ask_which(dict(enumerate((one.id for one in found.proposals), 1)))


def _chosen(answer: str, offered: list[int]) -> list[int]:
    """The numbers in `1 3` or `1-3`; none when any part is not on offer."""
    spans = [re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part) for part in answer.replace(",", " ").split()]
    ends = [(int(span[1]), int(span[2] or span[1])) for span in spans if span]
    is_valid = len(ends) == len(spans) and all(first in offered and last in offered for first, last in ends)
    return [number for number in offered if is_valid and any(first <= number <= last for first, last in ends)]


def _ask_which(offered: dict[int, str]) -> None:
    from axctl.improve import actions

    while offered:
        click.echo("\nAccept which? (such as 1 3 or 1-3; q quits) ", nl=False, err=True)
        if (answer := sys.stdin.readline().strip().lower()) in ("", "q", "quit"):
            return
        if not (numbers := _chosen(answer, list(offered))):
            warn(f"Choose from {' '.join(map(str, offered))}.")
        for number in numbers:
            try:
                with database.writing() as store:
                    say(present.accepted(actions.accept(store, offered.pop(number))))
            except AxError as error:
                warn(f"Error: {error}")


@command.command()
@click.argument("proposal_id")
@click.option("--auto-scaffold", is_flag=True, help="Write the guidance or skill now, in place of a task file.")
@click.option("--with-agent", is_flag=True, help="Scaffold a skill, then have `claude -p` write it out.")
@click.option("--trial", is_flag=True, help="Write nothing; give the text to half of new sessions and compare.")
@click.option("--guard", is_flag=True, help="Write nothing; deny the mistaken call once per session.")
@click.option("--force", is_flag=True, help="Replace an existing file, or accept a guard with false alarms.")
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@json_flag
def accept(
    proposal_id: str,
    auto_scaffold: bool,
    with_agent: bool,
    trial: bool,
    guard: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Start an experiment. By default, write a task file for an agent."""
    from axctl.improve import actions

    flags = {"agent" if with_agent else "scaffold": auto_scaffold or with_agent, "trial": trial, "guard": guard}
    if len(modes := [mode for mode, is_set in flags.items() if is_set]) > 1:
        raise RefusedError("Choose one of --auto-scaffold, --with-agent, --trial and --guard")
    mode = next(iter(modes), "task")
    with database.reading() if dry_run else database.writing() as store:
        if dry_run:
            emit(actions.preview(store, proposal_id, mode=mode, force=force), as_json, present.preview)
        else:
            emit(actions.accept(store, proposal_id, mode=mode, force=force, tell=warn), as_json, present.accepted)


@command.command()
@click.argument("proposal_id")
@click.option("--files-only", is_flag=True, help="Only take out what ax wrote. The experiment and its verdict stay.")
@click.option("--force", is_flag=True, help="Leave a line that is only on another branch.")
@json_flag
def undo(proposal_id: str, files_only: bool, force: bool, as_json: bool) -> None:
    """Take back the last decision: a rejection, a verdict, or an accept with all that it wrote."""
    from axctl.improve import actions

    with database.writing() as store:
        emit(actions.undo(store, proposal_id, files_only=files_only, force=force), as_json, present.undone)


@command.command()
@click.argument("proposal_id")
@click.option("--reason", help="The default is not_worth_packaging.")
@json_flag
def reject(proposal_id: str, reason: str | None, as_json: bool) -> None:
    """Turn a proposal down."""
    from axctl.improve import actions

    with database.writing() as store:
        emit(actions.reject(store, proposal_id, reason), as_json, present.rejected)


@command.command()
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Look here in place of the usual places. It can be repeated.",
)
@click.option("--stale-days", type=DAYS, default=7, help="Warn of tasks older than this (7).")
@click.option("--dry-run", is_flag=True, help="Change nothing.")
@json_flag
def lint(roots: tuple[str, ...], stale_days: int, dry_run: bool, as_json: bool) -> None:
    """Find markers and record what was applied. Exit 1 with warnings, 2 with errors."""
    from axctl.improve import actions

    with database.reading() if dry_run else database.writing() as store:
        report = actions.lint(store, list(roots), stale_days=stale_days, dry_run=dry_run)
    emit(report, as_json, present.lint)
    sys.exit(2 if report.errors else 1 if report.warnings else 0)


@command.command()
@click.option("--force", is_flag=True, help="Compute those of unlocked experiments again.")
@json_flag
def checkpoint(force: bool, as_json: bool) -> None:
    """Compute the checkpoints that are due. Ingest does too."""
    from axctl.improve import actions

    with database.writing() as store:
        emit(actions.checkpoint(store, force=force), as_json, present_verdicts.computed)


@command.command()
@click.argument("experiment_id", required=False)
@click.option("--set", "chosen", type=click.Choice(VERDICTS), help="Lock this verdict and end the measuring.")
@click.option("--note", help="Stored with the verdict.")
@click.option("--force", is_flag=True, help="Change a verdict that is locked.")
@json_flag
def verdict(experiment_id: str | None, chosen: str | None, note: str | None, force: bool, as_json: bool) -> None:
    """Experiments and what ax suggests; with an id, the numbers."""
    if (note or force) and not chosen:
        raise RefusedError("--note and --force go with --set")
    if chosen and not experiment_id:
        raise RefusedError("--set needs the id of an experiment or its proposal")
    with database.writing() if chosen else database.reading() as store:
        if not experiment_id:
            emit(queries.verdicts(store), as_json, present_verdicts.verdicts)
        elif chosen:
            from axctl.improve import actions

            emit(actions.lock(store, experiment_id, chosen, note=note, force=force), as_json, present_verdicts.verdict)
        else:
            emit(queries.verdict(store, experiment_id), as_json, present_verdicts.verdict)


@command.command()
@click.option("--yes", is_flag=True, help="Do it. Without this, only say what would go.")
@json_flag
def reset(yes: bool, as_json: bool) -> None:
    """Delete all proposals, experiments and verdicts, after a backup."""
    from axctl.improve import actions

    with database.writing() if yes else database.reading() as store:
        emit(actions.reset(store, is_confirmed=yes), as_json, present.reset)
