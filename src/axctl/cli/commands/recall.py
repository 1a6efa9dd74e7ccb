"""`ax recall`."""

import os

import click

from axctl.base import clock, paths
from axctl.cli.options import DAYS, comma_list, emit, json_flag, limit_flag
from axctl.insights.recall import text as present
from axctl.insights.recall.search import recall
from axctl.insights.recall.sources import SOURCES
from axctl.store import database
from axctl.store.lookup import project_repositories, repository_here


def _start(since: str) -> str:
    if "-" not in since[1:]:
        return clock.days_ago(DAYS(since) or 0)
    from axctl.sessions.windows import span_of

    return clock.stamp(span_of(since)[0])


@click.command("recall")
@click.argument("words", nargs=-1, required=True)
@click.option("--sources", default="turn", help=f"Any of {','.join(SOURCES)} (turn).")
@click.option("--scope", type=click.Choice(["here", "all"]), help="The default is here inside a repository.")
@click.option("--project", help="Only this project, by name or part of it. ? lists them.")
@click.option("--skill", help="Only sessions that invoked this skill. ? lists them.")
@click.option("--since", metavar="DAYS|DATE", help="Only the last so many days, or from this date on.")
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
    limit: int,
    offset: int,
    as_json: bool,
) -> None:
    """Search everything that was said.

    Put a phrase in double quotes that reach ax, as in '"exact words"'. At most 200 results of a source are shown.
    """
    is_here = scope == "here" if scope else not project and bool(paths.checkout_root(os.getcwd()))
    with database.reading() as store:
        found = recall(
            store,
            " ".join(words),
            sources=comma_list(sources),
            repository_id=repository_here(store) if is_here else None,
            project_ids=project_repositories(store, project) if project else None,
            skill=skill or None,
            after=_start(since) if since else None,
            limit=limit,
            offset=offset,
        )
    emit(found, as_json, present.recall)
