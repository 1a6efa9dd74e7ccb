"""`ax costs`."""

import gc
import os

import click

from axctl.base.period import Period
from axctl.cli.first_answer import read_for_answer
from axctl.cli.options import (
    COUNT,
    comma_list,
    emit,
    here_flag,
    json_flag,
    limit_flag,
    period_flags,
    project_flag,
    scope_flags,
)
from axctl.costs import text as present
from axctl.costs import work as costs_for
from axctl.costs.repricing import priced_graph
from axctl.costs.summary import GROUPINGS, cost_summary
from axctl.sessions.commits.lookup import find_commit
from axctl.store.lookup import repository_here
from axctl.store.scope import Scope, chosen_repositories


@click.group("costs")
def command() -> None:
    """What the sessions would cost at API list prices, and why."""


@command.command()
@click.option("--by", type=click.Choice(GROUPINGS), default="model", help="What to group by (model).")
@scope_flags(source=True)
@limit_flag(20)
@json_flag
def summary(by: str, scope: Scope, limit: int, as_json: bool) -> None:
    """Tokens and cost in total, and by model, day, week, month, repository or branch."""
    with priced_graph() as store:
        found = cost_summary(
            store,
            scope,
            by=by,
            limit=limit,
        )
    emit(found, as_json, present.summary)


@command.command()
@click.argument("named", metavar="[SESSION]", required=False)
@click.option("--session", help="Only this session and its subagents.")
@scope_flags(source=True)
@click.option("--tokens", is_flag=True, help="Measure in tokens, not dollars.")
@limit_flag(5)
@json_flag
def why(named: str | None, session: str | None, scope: Scope, tokens: bool, limit: int, as_json: bool) -> None:
    """Where the money and the time went, and what to change."""
    from axctl.costs import why_text
    from axctl.costs.why import costs_why

    if named and session:
        raise click.UsageError("Give one session.")
    # It makes many small objects and no cycles, and looking for cycles would take a sixth of its time.
    gc.disable()
    with priced_graph() as store:
        found = costs_why(store, scope, session=named or session, tokens=tokens, limit=limit)
    gc.enable()
    emit(found, as_json, why_text.why)


@command.command("for")
@click.option("--session", help="A session and its subagents.")
@click.option("--query", help="Sessions with a turn that holds all these words.")
@click.option("--terms", help="Sessions with a turn that holds any of these, separated by commas.")
@click.option("--commit", help="Requests that led up to this commit of the current repository.")
@click.option("--branch", help="Requests made on this branch of the current repository.")
@click.option("--pr", type=COUNT, metavar="N", help="Requests on a pull request's branch, or that led up to it.")
@period_flags()
@project_flag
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
    period: Period,
    project: str | None,
    here: bool,
    limit: int,
    as_json: bool,
) -> None:
    """The cost of one session, topic, commit, branch or pull request."""
    if sum(value is not None for value in (session, query, terms, commit, branch, pr)) != 1:
        raise click.UsageError("Give exactly one of --session, --query, --terms, --commit, --branch and --pr.")
    if period and (session or commit):
        raise click.UsageError("A period does not go with --session or --commit.")
    if project and (session or commit):
        raise click.UsageError("--project does not go with --session or --commit.")
    read_for_answer(period, here=here)
    with priced_graph() as store:
        scope = Scope(period, chosen_repositories(store, project, here=here or (branch is not None and not project)))
        if session is not None:
            found = costs_for.for_session(store, session)
        elif commit is not None:
            found = costs_for.for_commit(
                store, repository_here(store), find_commit(store, os.getcwd(), commit).sha, limit=limit
            )
        elif branch is not None:
            found = costs_for.for_branch(store, scope, branch, limit=limit)
        elif pr is not None:
            found = costs_for.for_pull_request(store, pr, scope, limit=limit)
        else:
            queries = list(comma_list(terms)) if query is None else [query]
            found = costs_for.for_text(store, queries, scope, limit=limit)
    emit(found, as_json, present.costs_for)
