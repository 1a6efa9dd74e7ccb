"""`ax recall`."""

import os
from dataclasses import replace
from typing import Any

import click

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.period import Period, chosen_period
from axctl.cli.asking import flags
from axctl.cli.first_answer import read_for_answer
from axctl.cli.options import DAYS, calendar_flags, emit, json_flag
from axctl.memory.recall import text as present
from axctl.memory.recall.search import recall
from axctl.store import database
from axctl.store.scope import Scope, chosen_repositories


def _period(since: str | None, start: str | None, end: str | None, month: str | None) -> Period:
    """Here `--since` also takes a date or a time."""
    if not since or "-" not in since[1:]:
        return chosen_period(DAYS(since) if since else None, start, end, month)
    if start or month:
        raise RefusedError("--since does not go with --from or --month")
    from axctl.sessions.windows import span_of

    return replace(chosen_period(end=end), after=clock.stamp(span_of(since)[0]))


@click.command("recall")
@click.argument("words", nargs=-1, required=True)
@flags(recall)
@click.option("--scope", type=click.Choice(["here", "all"]), help="The default is here inside a repository.")
@click.option("--project", help="Only this project, by name or part of it. ? lists them.")
@click.option("--since", metavar="DAYS|DATE", help="Only the last so many days, or from this date on.")
@calendar_flags
@json_flag
def command(
    words: tuple[str, ...],
    scope: str | None,
    project: str | None,
    since: str | None,
    start: str | None,
    end: str | None,
    month: str | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Find the sessions that answer a question.

    Give a question, some words or a session's id. Put a phrase in double quotes that reach ax, as in '"exact words"'.
    """
    is_here = not project and (scope == "here" if scope else bool(paths.checkout_root(os.getcwd())))
    has_limit = click.get_current_context().get_parameter_source("limit") != click.core.ParameterSource.DEFAULT
    read_for_answer(period := _period(since, start, end, month), here=is_here)
    with database.reading() as store:
        chosen = Scope(period, chosen_repositories(store, project, here=is_here))
        found = recall(store, " ".join(words), chosen, is_here=is_here, lists_turns=as_json or has_limit, **asked)
    emit(found, as_json, present.recall)
