"""`ax costs`."""

import os

import click

from axctl.base import clock
from axctl.cli.options import COUNT, comma_list, emit, here_flag, json_flag, limit_flag, since_flag
from axctl.costs import text as present
from axctl.costs import work as costs_for
from axctl.costs.repricing import priced_graph
from axctl.costs.summary import GROUPINGS, cost_summary
from axctl.sessions.commits.lookup import find_commit
from axctl.sessions.listing import chosen_repositories, known_source
from axctl.store.lookup import repository_here

_project_flag = click.option("--project", help="Only this project, by name or path.")


@click.group("costs")
def command() -> None:
    """What the sessions would cost at API list prices."""


@command.command()
@click.option("--by", type=click.Choice(GROUPINGS), default="model", help="What to group by (model).")
@since_flag()
@click.option("--source", help="Only this harness.")
@_project_flag
@here_flag
@limit_flag(20)
@json_flag
def summary(
    by: str, since: int | None, source: str | None, project: str | None, here: bool, limit: int, as_json: bool
) -> None:
    """Tokens and cost in total, and by model, day, repository or branch."""
    with priced_graph() as store:
        found = cost_summary(
            store,
            by=by,
            after=clock.days_ago(since) if since else None,
            source=known_source(source),
            repository_ids=chosen_repositories(store, project, here=here),
            limit=limit,
        )
    emit(found, as_json, present.summary)


@command.command("for")
@click.option("--session", help="A session and its subagents.")
@click.option("--query", help="Sessions with a turn that holds all these words.")
@click.option("--terms", help="Sessions with a turn that holds any of these, separated by commas.")
@click.option("--commit", help="Sessions that produced this commit of the current repository.")
@click.option("--branch", help="Requests made on this branch of the current repository.")
@click.option("--pr", type=COUNT, metavar="N", help="Sessions that opened or linked a pull request, and its branch.")
@since_flag()
@_project_flag
@here_flag
@limit_flag(50)
@json_flag
def for_(
    session: str | None,
    query: str | None,
    terms: str | None,
    commit: str | None,
    branch: str | None,
    pr: int | None,
    since: int | None,
    project: str | None,
    here: bool,
    limit: int,
    as_json: bool,
) -> None:
    """The cost of one session, topic, commit, branch or pull request."""
    if sum(value is not None for value in (session, query, terms, commit, branch, pr)) != 1:
        raise click.UsageError("Give exactly one of --session, --query, --terms, --commit, --branch and --pr.")
    if since and query is None and terms is None:
        raise click.UsageError("--since goes only with --query or --terms.")
    if project and (session or commit):
        raise click.UsageError("--project does not go with --session or --commit.")
    with priced_graph() as store:
        repositories = chosen_repositories(store, project, here=here)
        if session is not None:
            found = costs_for.for_session(store, session)
        elif commit is not None:
            found = costs_for.for_commit(
                store, repository_here(store), find_commit(store, os.getcwd(), commit).sha, limit=limit
            )
        elif branch is not None:
            found = costs_for.for_branch(store, repositories or [repository_here(store)], branch, limit=limit)
        elif pr is not None:
            found = costs_for.for_pull_request(store, pr, repository_ids=repositories, limit=limit)
        else:
            queries = list(comma_list(terms)) if query is None else [query]
            after = clock.days_ago(since) if since else None
            found = costs_for.for_text(store, queries, after=after, repository_ids=repositories, limit=limit)
    emit(found, as_json, present.costs_for)
