"""`ax setup`."""

import click

from axctl.cli import first_run
from axctl.cli.options import comma_list, emit, json_flag


@click.command("setup")
@first_run.agents_flag
@first_run.skills_flag
@first_run.no_ingest_flag
@first_run.yes_flag
@click.option("--agent-prompt", is_flag=True, help="Only print a setup brief to paste into an agent.")
@json_flag
def command(
    agents: str | None, skills: str | None, no_ingest: bool, yes: bool, agent_prompt: bool, as_json: bool
) -> None:
    """Add ax's skills to your agents, read your history, and check it all."""
    from axctl.harnesses import settings
    from axctl.setup import wiring
    from axctl.setup.plan import SetupPlan
    from axctl.setup.text import AGENT_PROMPT

    if agent_prompt:
        emit({"prompt": AGENT_PROMPT}, as_json, lambda result: result["prompt"])
        return
    chosen = settings.chosen(comma_list(agents))
    if not agents and first_run.may_ask(yes):
        chosen = first_run.asked_harnesses(chosen)
    plan = wiring.add_skills(SetupPlan(), chosen, comma_list(skills))
    done = first_run.carry_out(plan, yes=True, dry_run=False, as_json=as_json)
    first_run.finish(done, with_ingest=not no_ingest, as_json=as_json)
