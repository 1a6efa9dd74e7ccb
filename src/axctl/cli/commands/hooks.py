"""`ax hooks`."""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from axctl import harnesses
from axctl.cli.options import COUNT, Command, emit, json_flag, period_flags, warn
from axctl.cli.rows import emit_rows
from axctl.skills.hooks import backtest as hook_backtest
from axctl.skills.hooks import config as hook_config
from axctl.skills.hooks import runs
from axctl.skills.hooks import text as present
from axctl.store import database
from axctl.store.short_ids import short_ids

_EDITABLE = [one.name for one in harnesses.every() if one.wiring.events]
_LISTED = [*_EDITABLE, *(one.name for one in harnesses.every() if one.wiring.script_folders)]
_SCOPES = click.Choice(("global", "project", "local"))
_provider = click.option("--provider", type=click.Choice(_LISTED), help="Only this harness's hooks.")
_scope = click.option("--scope", type=_SCOPES, help="Only hooks in this scope.")
_matcher = click.option("--matcher", help="The tools that it applies to; empty for all.")
_timeout = click.option("--timeout", type=COUNT, metavar="SECONDS", help="How long the harness waits for it.")


def _filters(tail: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    count = click.option("--tail", type=COUNT, metavar="N", default=tail, help=f"At most N rows ({tail}).")
    text = click.option("--command", help="Only hooks whose command holds this text.")
    return lambda function: period_flags()(count(text(json_flag(function))))


def _by_id(function: Command) -> Command:
    return click.argument("hook_id", metavar="ID")(_provider(_scope(json_flag(function))))


@click.group("hooks")
def command() -> None:
    """See what your hooks did, and change them."""


@command.command()
@_filters(20)
def summary(as_json: bool, **filters: Any) -> None:
    """Hook runs, grouped by command, status and effect."""
    with database.reading() as store:
        emit_rows(runs.summary(store, **filters), as_json, present.summary)


@command.command()
@_filters(50)
def invocations(as_json: bool, **filters: Any) -> None:
    """Hook runs, newest first."""
    with database.reading() as store:
        emit_rows(runs.invocations(store, **filters), as_json, present.invocations)


@command.command()
@click.argument("session_id")
@json_flag
def session(session_id: str, as_json: bool) -> None:
    """The first 500 hook runs of one session."""
    with database.reading() as store:
        emit_rows(runs.in_session(store, session_id), as_json, present.invocations)


@command.command()
@click.argument("case", default=hook_backtest.DEFAULT_CASE)
@click.option("--window", type=COUNT, metavar="N", default=3, help="Read N tool calls after each block (3).")
@click.option("--no-persist", is_flag=True, help="Do not store the results.")
@_filters(100)
def backtest(case: str, no_persist: bool, as_json: bool, **filters: Any) -> None:
    """Whether the agent changed course after each block."""
    with database.reading() as store:
        result = hook_backtest.backtest(store, case, directory=os.getcwd(), **filters)
        sessions = short_ids(store, {row.session_id for row in result.rows})
    if result.rows and not no_persist:
        with database.writing() as store:
            hook_backtest.save(store, result)
    emit(result, as_json, lambda _: present.backtest(result, sessions))


@command.group(invoke_without_command=True)
@_provider
@_scope
@click.option("--event", help="Only hooks on this event.")
@click.option("--no-evidence", is_flag=True, help="Do not count how often each fired.")
@json_flag
@click.pass_context
def config(ctx: click.Context, /, no_evidence: bool, as_json: bool, **filters: str | None) -> None:
    """The hooks in your settings files."""
    if ctx.invoked_subcommand:
        if no_evidence or as_json or any(filters.values()):
            raise click.UsageError(f"Put the flags after `{ctx.invoked_subcommand}`.")
        return
    if no_evidence:
        found = hook_config.list_hooks(None, os.getcwd(), **filters)
    else:
        with database.reading() as store:
            found = hook_config.list_hooks(store, os.getcwd(), **filters)
    if as_json or found.rows or not found.errors:
        emit(found, as_json, present.configured)
    for error in found.errors:
        warn(f"Error: {error}")
    sys.exit(int(bool(found.errors)))


@command.command()
@click.option("--provider", type=click.Choice(_EDITABLE), required=True, help="The harness.")
@click.option("--event", required=True, help="The event, such as PreToolUse.")
@click.option("--command", required=True, help="The shell command.")
@_matcher
@click.option("--scope", type=_SCOPES, default="global", help="Which settings file (global).")
@_timeout
@json_flag
def add(as_json: bool, **hook: Any) -> None:
    """Add a hook."""
    emit(hook_config.add(os.getcwd(), **hook), as_json, present.changed)


@command.command()
@click.option("--command", help="The new shell command.")
@_matcher
@_timeout
@_by_id
def edit(hook_id: str, provider: str | None, scope: str | None, as_json: bool, **changes: Any) -> None:
    """Change a hook's command, matcher or timeout."""
    if all(value is None for value in changes.values()):
        raise click.UsageError("Give --command, --matcher or --timeout.")
    emit(hook_config.edit(hook_config.find(os.getcwd(), hook_id, provider, scope), **changes), as_json, present.changed)


@command.command()
@_by_id
def remove(as_json: bool, **which: Any) -> None:
    """Delete a hook."""
    emit(hook_config.remove(hook_config.find(os.getcwd(), **which)), as_json, present.changed)


@command.command()
@_by_id
def disable(as_json: bool, **which: Any) -> None:
    """Move a hook out of its settings file, and keep it."""
    emit(hook_config.set_enabled(hook_config.find(os.getcwd(), **which), False), as_json, present.changed)


@command.command()
@_by_id
def enable(as_json: bool, **which: Any) -> None:
    """Move a disabled hook back."""
    emit(hook_config.set_enabled(hook_config.find(os.getcwd(), **which), True), as_json, present.changed)


for _verb in (add, edit, remove, disable, enable):
    config.add_command(_verb)
