"""`ax retro`."""

import json
import os
import sys
from collections import Counter
from typing import IO, TYPE_CHECKING, Any

import click

from axctl.base.errors import AxError, RefusedError
from axctl.base.period import Period
from axctl.base.proposal_forms import CONFIDENCES, FAILURE_MODES, FORMS, SAFETY_CONTRACT
from axctl.base.records import RetroSource
from axctl.cli.options import (
    COUNT,
    comma_list,
    emit,
    json_flag,
    limit_flag,
    period_flags,
    say,
    scope_flags,
    warn,
)
from axctl.retros import text as present
from axctl.retros.listing import Retros, list_retros
from axctl.store import database
from axctl.store.scope import Scope

if TYPE_CHECKING:
    from axctl.improve.listing import ProposalView

_LARGEST_RETRO = 2**20
_MOST_REFLECTED = 50


@click.group("retro")
def command() -> None:
    """Write and read retros."""


def _parsed(file: IO[bytes]) -> object:
    if len(content := file.read(_LARGEST_RETRO + 1)) > _LARGEST_RETRO:
        raise RefusedError("The retro is larger than 1 MB")
    try:
        return json.loads(content) or {}
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"The retro is not valid JSON: {error}") from error


@command.command("emit")
@click.option("--session", envvar="AX_SESSION_ID", help="The default is the newest session in this repository.")
@click.option("--from-file", type=click.File("rb"), help="The retro as JSON; - reads standard input.")
@click.option("--source", type=click.Choice(["manual", "stop_hook", "model"]), default="manual", help="Who wrote it.")
@click.option("--tried", help="What the agent set out to do.")
@click.option("--worked", help="What landed.")
@click.option("--failed", help="Dead ends and corrections.")
@click.option("--next", help="What the next session should do differently.")
@click.option("--ai", is_flag=True, help="Have the model in your settings write it.")
@click.option("--agent", metavar="NAME", help="Have this agent of yours write it. It implies --ai.")
@click.option(
    "--pending", is_flag=True, help="With --ai: every session that is pending, within the period and --limit."
)
@period_flags(7)
@limit_flag(20)
@json_flag
def emit_(
    session: str | None,
    from_file: IO[bytes] | None,
    source: RetroSource,
    ai: bool,
    agent: str | None,
    pending: bool,
    period: Period,
    limit: int,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Store a retro. With no content, work one out from the session's evidence."""
    from axctl.improve.review import emit as retros
    from axctl.improve.review.text import emitted

    ai = ai or bool(agent)
    content: object = fields if any(value is not None for value in fields.values()) else None
    if sum(map(bool, (content, from_file, ai))) > 1:
        raise RefusedError("Give only one of --from-file, --ai and the fields as flags")
    is_named = click.get_current_context().get_parameter_source("session") == click.core.ParameterSource.COMMANDLINE
    if pending and (is_named or not ai):
        raise RefusedError("--pending goes with --ai, in place of --session")
    if ai:
        _emit_by_model(agent, session, pending, period, limit, as_json)
        return
    content = _parsed(from_file) if from_file else content
    with database.writing() as store:
        retro = retros.emit_retro(store, content, session, source, os.getcwd())
        emit(retros.with_fed_proposals(store, retro), as_json, emitted)


def _emit_by_model(
    agent: str | None, session: str | None, is_pending: bool, period: Period, limit: int, as_json: bool
) -> None:
    from axctl.improve.review import emit as retros
    from axctl.improve.review.ai_retros import write_retros
    from axctl.improve.review.pending import pending
    from axctl.improve.review.text import emitted

    with database.writing() as store:
        if is_pending:
            ids = [one.session_id for one in pending(store, period, limit=limit).sessions]
        else:
            ids = [retros.session_meant(store, session, os.getcwd()).id]
        done = write_retros(store, ids, warn, agent)
        written = [retros.with_fed_proposals(store, retro) for retro in done.retros]
    if is_pending:
        emit(Retros([*written]), as_json, lambda _: "\n\n".join(map(emitted, written)) or "No session is pending.")
    elif written:
        emit(written[0], as_json, emitted)
    sys.exit(1 if done.failures else 0)


@command.command("list")
@scope_flags()
@limit_flag(20)
@json_flag
def list_(scope: Scope, limit: int, as_json: bool) -> None:
    """Retros, newest first."""
    with database.reading() as store:
        found = list_retros(store, scope, limit=limit)
    emit(found, as_json, present.retros)


@command.command("pending")
@period_flags(7)
@click.option("--idle-min", type=COUNT, metavar="N", default=30, help="Finished after N idle minutes (30).")
@limit_flag(20)
@click.option("--include-subagents", is_flag=True, help="List subagents too.")
@json_flag
def pending_(period: Period, idle_min: int, limit: int, include_subagents: bool, as_json: bool) -> None:
    """Finished sessions with no authored retro, most friction first."""
    from axctl.improve.review import text as retro_review
    from axctl.improve.review.pending import pending

    with database.reading() as store:
        found = pending(store, period, idle_minutes=idle_min, limit=limit, include_subagents=include_subagents)
    emit(found, as_json, retro_review.pending)


@command.command()
@click.option("--session", required=True, help="The session to review.")
@click.option("--out-dir", type=click.Path(file_okay=False), help="The default is .ax/tasks/retro.")
@json_flag
def brief(session: str, out_dir: str | None, as_json: bool) -> None:
    """Write a brief for a reviewer, and print its path."""
    from axctl.improve.review.briefs import write_brief

    with database.writing() as store:
        emit(write_brief(store, session, out_dir, os.getcwd()), as_json, lambda done: done.path)


@command.command()
@period_flags(30)
@click.option("--status", type=click.Choice(["open", "all"]), default="open", help="The default is open.")
@click.option("--yes", is_flag=True, help="Accept every open one as a task file.")
@json_flag
def reflect(period: Period, status: str, yes: bool, as_json: bool) -> None:
    """Go through the proposals that came from retros, and decide each."""
    from axctl.improve.listing import recommend
    from axctl.improve.review.text import reflection

    if yes and as_json:
        raise RefusedError("--json only lists, so it does not go with --yes")
    with database.reading() as store:
        found = recommend(store, Scope(period), limit=_MOST_REFLECTED, status=status, from_retros=True)
    emit(found, as_json, reflection)
    if found.proposals and not as_json and (yes or sys.stdin.isatty()):
        counts = Counter(_decide(one, yes) for one in found.proposals if one.status == "open")
        say(f"\n{counts['accept']} accepted, {counts['reject']} rejected, {counts['skip']} skipped.")


def _decide(proposal: "ProposalView", yes: bool) -> str:
    from axctl.improve import actions
    from axctl.improve.text import summary

    if not yes:
        say(f"\n{summary(proposal, quotes=3)}\n")
    choices = click.Choice(["a", "r", "s"], case_sensitive=False)
    answer = "a" if yes else click.prompt("Accept, reject or skip", "s", type=choices, err=True)
    reason = click.prompt("Why", actions.DEFAULT_REASON, err=True) if answer == "r" else None
    try:
        with database.writing() as store:
            if answer == "a":
                say(f"Wrote {actions.accept(store, proposal.id).task_path}")
            elif answer == "r":
                actions.reject(store, proposal.id, reason)
    except AxError as error:
        warn(f"Skipped: {error}")
        return "skip"
    return {"a": "accept", "r": "reject", "s": "skip"}[answer]


@command.command()
@period_flags(30)
@click.option("--limit-retros", type=COUNT, metavar="N", default=50, help="At most N retros (50).")
@click.option("--pretty", is_flag=True, help="Indent the JSON.")
@click.option("--json", is_flag=True, expose_value=False, help="It is JSON in any case.")
def meta(period: Period, limit_retros: int, pretty: bool) -> None:
    """A JSON snapshot of the whole loop, for an agent doing a deep review."""
    from axctl.improve.review import pending as retro_review

    with database.reading() as store:
        snapshot = retro_review.meta(store, os.getcwd(), period, limit_retros=limit_retros)
    click.echo(json.dumps(snapshot, indent=2 if pretty else None))


@command.command()
@click.option("--slug", required=True, help="A short name, used for the skill's or subagent's file.")
@click.option("--form", required=True, type=click.Choice([form for form in FORMS if form != "harness_check"]))
@click.option("--title", required=True, help="The change, in one line.")
@click.option("--hypothesis", required=True, help="Why it should help.")
@click.option("--plan-path", required=True, help="The file that holds the plan.")
@click.option("--evidence-retros", metavar="A,B", help="The sessions whose retros it rests on.")
@click.option("--artifact-path", help="Where the change is, or is to go.")
@click.option("--confidence", type=click.Choice(CONFIDENCES), default="medium", help="The default is medium.")
@click.option("--frequency", type=COUNT, metavar="N", default=1, help="In how many sessions it was seen (1).")
@click.option("--trigger", help="What to measure, such as failure:pytest.")
@click.option("--leave-open", is_flag=True, help="Do not accept it.")
@click.option("--recovery-path", help="How to recover when the agent is broken.")
@click.option("--smoke-test-command", help="A command that shows that it works.")
@click.option("--disable-command", help="A command that turns it off.")
@click.option("--failure-mode", type=click.Choice(FAILURE_MODES), help="What it does when it breaks.")
@json_flag
def plan(evidence_retros: str | None, as_json: bool, **given: Any) -> None:
    """Register and accept an improvement that an agent drafted. A duplicate exits 3."""
    from axctl.improve.plans import AgentPlan, register
    from axctl.improve.review.text import registered

    safety = {part: text.strip() for part in SAFETY_CONTRACT if (text := given.pop(part))}
    with database.writing() as store:
        done = register(store, AgentPlan(**given, safety=safety), comma_list(evidence_retros), os.getcwd())
    emit(done, as_json, registered)
