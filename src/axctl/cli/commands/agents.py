"""`ax agents`."""

import os

import click

from axctl.cli.definitions import add_file_commands, agent_scope_flag, change_scope, deleted_flag, remove_flag
from axctl.cli.options import json_flag
from axctl.cli.rows import emit_rows
from axctl.skills import definitions_text as present
from axctl.skills.inventory import installed_agents
from axctl.store import database


@click.group("agents")
def command() -> None:
    """List and manage subagent definitions."""


add_file_commands(command, "agent")


@command.command()
@agent_scope_flag
@deleted_flag
@json_flag
def config(scope: str | None, include_deleted: bool, as_json: bool) -> None:
    """The agents that are installed."""
    with database.reading() as store:
        found = installed_agents(store, os.getcwd(), scope=scope, include_deleted=include_deleted)
    emit_rows(found, as_json, present.agents)


@command.command("scope")
@click.argument("agent")
@click.option("--skill", required=True, help="The skill to load.")
@remove_flag
@agent_scope_flag
@json_flag
def scope_(agent: str, skill: str, remove: bool, scope: str | None, as_json: bool) -> None:
    """Add a skill to the agent's `skills:` list."""
    change_scope(agent, scope, skill, remove, as_json)
