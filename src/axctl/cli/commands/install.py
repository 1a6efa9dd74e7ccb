"""`ax install`."""

import click

from axctl.cli import first_run
from axctl.cli.options import comma_list, emit, json_flag


@click.command("install")
@first_run.dry_run_flag
@click.option("--no-hooks", is_flag=True, help="Add the MCP server and skills, but no hooks or plugins.")
@click.option("--daemon", is_flag=True, help="Also start the optional background ingest.")
@first_run.agents_flag
@first_run.skills_flag
@first_run.no_ingest_flag
@first_run.yes_flag
@json_flag
def command(
    dry_run: bool,
    no_hooks: bool,
    daemon: bool,
    agents: str | None,
    skills: str | None,
    no_ingest: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Wire ax into your agents: hooks, MCP server and skills."""
    from axctl.harnesses import settings
    from axctl.setup import wiring

    chosen = settings.chosen(comma_list(agents))
    plan = wiring.install(chosen, with_hooks=not no_hooks, with_daemon=daemon, skills=comma_list(skills))
    if not chosen:
        plan.note("No agent was found on this machine. Name yours with --agents.")
    done = first_run.carry_out(plan, yes=yes, dry_run=dry_run, as_json=as_json)
    if dry_run:
        emit(done, as_json, lambda _: "This was a dry run, so nothing was changed.")
    else:
        first_run.finish(done, with_ingest=not no_ingest, as_json=as_json)
