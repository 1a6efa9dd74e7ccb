"""`ax skills`."""

import os
import sys
from typing import Any

import click

from axctl.cli import definitions
from axctl.cli.definitions import dry_run_flag, remove_flag
from axctl.cli.options import COUNT, DAYS, emit, json_flag, limit_flag, period_flags
from axctl.cli.rows import emit_rows
from axctl.skills import roles as skills_roles
from axctl.skills import taste as ranking
from axctl.skills import text as present
from axctl.skills import usage as skills_usage
from axctl.store import database


def _complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    with database.reading() as store:
        return [name for name in ranking.skill_names(store) if name.startswith(start) and name.isprintable()]


_skill = click.argument("skill", shell_complete=_complete)
_tools_flag = click.option("--include-tools", is_flag=True, help="Rank the harnesses' built-in tools too.")


@click.group("skills")
def command() -> None:
    """See which skills earn their keep, and manage them."""


definitions.add_file_commands(command, "skill")


@command.command()
@click.argument("words", nargs=-1, required=True)
@limit_flag(10)
@json_flag
def search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find a skill by its name and description."""
    with database.reading() as store:
        emit_rows(skills_usage.search_skills(store, " ".join(words), limit=limit), as_json, present.matches)


@command.command()
@limit_flag(30)
@period_flags(30, "--days", "Score so many days, or `all`", allows_all=True)
@_tools_flag
@json_flag
def taste(as_json: bool, **options: Any) -> None:
    """Rank skills by use and outcome.

    score = uses - 2*corr + cmts - 0.5*prop, where uses counts invocations that loaded the skill, corr those that you
    corrected, cmts the commits made after one, and prop the sessions that named the skill without invoking it.
    """
    with database.reading() as store:
        emit(ranking.taste(store, **options), as_json, present.taste)


@command.command()
@click.option("--days", type=DAYS, default=7, help="Unused for so many days (7).")
@click.option("--include-scoped", is_flag=True, help="List skills that an agent loads too.")
@json_flag
def unused(days: int, include_scoped: bool, as_json: bool) -> None:
    """Installed skills that have not fired lately."""
    with database.reading() as store:
        emit(skills_usage.unused(store, days=days, include_scoped=include_scoped), as_json, present.unused)


@command.command()
@_skill
@limit_flag(20)
@json_flag
def pairs(skill: str, limit: int, as_json: bool) -> None:
    """Skills invoked within 3 turns of this one."""
    with database.reading() as store:
        emit(skills_usage.pairs(store, skill, limit=limit), as_json, present.pairs)


@command.command()
@limit_flag(20)
@json_flag
def recovery(limit: int, as_json: bool) -> None:
    """Skills invoked right after a failed tool call."""
    with database.reading() as store:
        emit_rows(skills_usage.recovery(store, limit=limit), as_json, present.recovery)


@command.command()
@_skill
@json_flag
def stats(skill: str, as_json: bool) -> None:
    """How one skill is used."""
    with database.reading() as store:
        emit(skills_usage.stats(store, skill), as_json, present.stats)


@command.command()
@click.argument("skill", required=False, shell_complete=_complete)
@limit_flag(20)
@json_flag
def recent(skill: str | None, limit: int, as_json: bool) -> None:
    """The latest invocations, of all skills or of one."""
    with database.reading() as store:
        emit_rows(skills_usage.recent(store, skill, limit=limit), as_json, present.recent)


@command.command()
@period_flags(None, "--window", allows_all=True)
@limit_flag(25)
@click.option("--doctor-threshold", type=COUNT, metavar="N", default=5, help="Say so when N skills need a role (5).")
@_tools_flag
@json_flag
def weighted(as_json: bool, **options: Any) -> None:
    """Rank skills by invocations times role weight."""
    with database.reading() as store:
        emit(skills_roles.weighted(store, directory=os.getcwd(), **options), as_json, present.weighted)


@command.command("by-role")
@click.argument("role")
@limit_flag(50)
@json_flag
def by_role(role: str, limit: int, as_json: bool) -> None:
    """The skills that play a role."""
    with database.reading() as store:
        emit(skills_roles.by_role(store, role, limit=limit), as_json, present.by_role)


@command.command()
@_skill
@json_flag
def roles(skill: str, as_json: bool) -> None:
    """The roles that a skill plays."""
    with database.reading() as store:
        emit(skills_roles.skill_roles(store, skill, directory=os.getcwd()), as_json, present.skill_roles)


@command.command()
@_skill
@click.argument("role")
@click.option("--confidence", type=float, default=1.0, help="From 0 to 1 (1).")
@click.option("--rationale", help="Why it plays this role.")
@remove_flag
@json_flag
def tag(skill: str, role: str, remove: bool, as_json: bool, **details: Any) -> None:
    """Give a skill a role. No file changes."""
    from axctl.skills import judgments as skills

    with database.writing() as store:
        done = skills.untag(store, skill, role) if remove else skills.tag(store, skill, role, **details)
    emit(done, as_json, lambda _: f"{done.outcome} {done.skill}: {done.role}")


@command.command()
@click.argument("skills", nargs=-1, shell_complete=_complete)
@click.option("--out-dir", type=click.Path(file_okay=False), help="Where to write the briefs (.ax/tasks).")
@click.option("--ai", "use_model", is_flag=True, help="Send each skill's text to your model, to fill in the brief.")
@click.option("--agent", metavar="NAME", help="Ask this agent of yours. It implies --ai.")
@dry_run_flag
@json_flag
def classify(
    skills: tuple[str, ...], out_dir: str | None, use_model: bool, agent: str | None, dry_run: bool, as_json: bool
) -> None:
    """Write a brief for each skill that needs a role."""
    from axctl.skills import briefs
    from axctl.skills.definitions_text import classified

    with database.reading() as store:
        done = briefs.classify(store, skills, os.getcwd(), out_dir, dry_run=dry_run, use_model=use_model, agent=agent)
    emit(done, as_json, classified)
    sys.exit(int(done.has_error))


@command.command()
@click.option("--task-dir", type=click.Path(file_okay=False), help="Where the briefs are (.ax/tasks).")
@dry_run_flag
@json_flag
def lint(task_dir: str | None, dry_run: bool, as_json: bool) -> None:
    """Apply and delete the briefs that are filled in."""
    from axctl.skills import briefs
    from axctl.skills.definitions_text import linted

    with database.reading() if dry_run else database.writing() as store:
        done = briefs.lint(store, os.getcwd(), task_dir, dry_run=dry_run)
    emit(done, as_json, linted)
    sys.exit(int(done.has_error))


@command.command()
@click.option("--source", type=click.Choice(definitions.SOURCES), help="Only this source.")
@click.option("--scope", type=click.Choice(definitions.SCOPES["skill"]), help="Only this scope.")
@click.option("--status", type=click.Choice(("live", "parked", "orphan", "out-of-scope")), help="Only this status.")
@definitions.deleted_flag
@click.option("--all-scopes", is_flag=True, help="List other repositories' skills and built-in tools too.")
@json_flag
def config(as_json: bool, **filters: Any) -> None:
    """The skills that are installed."""
    from axctl.skills.definitions_text import skills
    from axctl.skills.inventory import installed_skills

    with database.reading() as store:
        emit_rows(installed_skills(store, os.getcwd(), **filters), as_json, skills)


@command.command("scope")
@_skill
@click.option("--agent", required=True, help="The agent that loads it.")
@remove_flag
@definitions.agent_scope_flag
@json_flag
def scope_(skill: str, agent: str, remove: bool, scope: str | None, as_json: bool) -> None:
    """Add the skill to an agent's `skills:` list."""
    definitions.change_scope(agent, scope, skill, remove, as_json)
