"""The file commands that `ax skills` and `ax agents` share."""

import os
import sys

import click

from axctl.base.errors import RefusedError
from axctl.base.text import printable
from axctl.cli.options import Command, emit, json_flag
from axctl.harnesses import HARNESSES
from axctl.store import database

SOURCES = ("user", "agents-shared", *HARNESSES, "project", "plugin", "command")
SCOPES = {"skill": ("user", "project", "plugin"), "agent": ("user", "project")}

dry_run_flag = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
deleted_flag = click.option("--include-deleted", is_flag=True, help="List deleted records too.")
remove_flag = click.option("--remove", is_flag=True, help="Take it away instead.")
agent_scope_flag = click.option("--scope", type=click.Choice(SCOPES["agent"]), help="Only the agent in this scope.")


def change_scope(agent: str, scope: str | None, skill: str, remove: bool, as_json: bool) -> None:
    from axctl.skills.definitions import Choice, set_scope
    from axctl.skills.definitions_text import scoped

    with database.writing() as store:
        choice = Choice("agent", agent, os.getcwd(), scope=scope)
        emit(set_scope(store, choice, skill, is_listed=not remove), as_json, scoped)


def _set_parked(table: str, name: str, is_parked: bool, as_json: bool, place: dict[str, str | None]) -> None:
    from axctl.skills.definitions import Choice, set_parked
    from axctl.skills.definitions_text import moved

    with database.writing() as store:
        emit(set_parked(store, Choice(table, name, os.getcwd(), **place), is_parked), as_json, moved)


def _ask(path: str) -> bool:
    if not sys.stdin.isatty():
        raise RefusedError(f"This would delete {path}. There is no terminal to ask in, so add --yes.")
    return click.confirm(printable(f"Delete {path}?"), err=True)


def add_file_commands(group: click.Group, table: str) -> None:
    def one_by_name(function: Command) -> Command:
        function = json_flag(function)
        function = click.option("--scope", type=click.Choice(SCOPES[table]), help="The one in this scope.")(function)
        if table == "skill":
            function = click.option("--source", type=click.Choice(SOURCES), help="The one from this source.")(function)
        return click.argument("name")(function)

    @group.command(help=f"Mark {table}s that are gone from disk as deleted.")
    @dry_run_flag
    @json_flag
    def reconcile(dry_run: bool, as_json: bool) -> None:
        from axctl.skills import definitions
        from axctl.skills.definitions_text import reconciled

        with database.reading() if dry_run else database.writing() as store:
            emit(definitions.reconcile(store, table, os.getcwd(), dry_run=dry_run), as_json, reconciled)

    @group.command(help=f"Disable one {table} by moving it to .ax-parked.")
    @one_by_name
    def park(name: str, as_json: bool, **place: str | None) -> None:
        _set_parked(table, name, True, as_json, place)

    @group.command(help=f"Move a parked {table} back.")
    @one_by_name
    def unpark(name: str, as_json: bool, **place: str | None) -> None:
        _set_parked(table, name, False, as_json, place)

    @group.command(help=f"Delete one {table} from disk. Its history stays.")
    @click.option("--yes", is_flag=True, help="Do not ask.")
    @one_by_name
    def rm(name: str, yes: bool, as_json: bool, **place: str | None) -> None:
        from axctl.skills.definitions import Choice, remove
        from axctl.skills.definitions_text import moved

        with database.writing() as store:
            choice = Choice(table, name, os.getcwd(), **place)
            emit(remove(store, choice, lambda path: yes or _ask(path)), as_json, moved)
