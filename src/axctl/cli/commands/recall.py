"""`ax recall`."""

import os
from dataclasses import replace

import click

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.period import Period, chosen_period
from axctl.cli.options import DAYS, calendar_flags, comma_list, emit, json_flag, limit_flag
from axctl.insights.recall import text as present
from axctl.insights.recall.search import recall
from axctl.insights.recall.sources import SOURCES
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
@click.option("--sources", default="turn", help=f"Any of {','.join(SOURCES)} (turn).")
@click.option("--scope", type=click.Choice(["here", "all"]), help="The default is here inside a repository.")
@click.option("--project", help="Only this project, by name or part of it. ? lists them.")
@click.option("--skill", help="Only sessions that invoked this skill. ? lists them.")
@click.option("--since", metavar="DAYS|DATE", help="Only the last so many days, or from this date on.")
@calendar_flags
@limit_flag(50)
@click.option("--offset", type=click.IntRange(0, 2**31), default=0, metavar="N", help="Skip N results of each source.")
@json_flag
def command(
    words: tuple[str, ...],
    sources: str,
    scope: str | None,
    project: str | None,
    skill: str | None,
    since: str | None,
    start: str | None,
    end: str | None,
    month: str | None,
    limit: int,
    offset: int,
    as_json: bool,
) -> None:
    """Search everything that was said.

    Put a phrase in double quotes that reach ax, as in '"exact words"'. At most 200 results of a source are shown.
    """
    is_here = not project and (scope == "here" if scope else bool(paths.checkout_root(os.getcwd())))
    with database.reading() as store:
        found = recall(
            store,
            " ".join(words),
            Scope(_period(since, start, end, month), chosen_repositories(store, project, here=is_here)),
            sources=comma_list(sources),
            is_here=is_here,
            skill=skill or None,
            limit=limit,
            offset=offset,
        )
    emit(found, as_json, present.recall)
