"""`ax week`."""

import click

from axctl.base.period import Period, preceding, week_ending
from axctl.cli.options import emit, json_flag, limit_flag, scope_flags
from axctl.store.scope import Scope


def _with_the_one_before(period: Period) -> Period:
    week = period if period.after else week_ending(period.last_day)
    return Period((preceding(week) or week).after, week.before)


@click.command("week")
@scope_flags(source=True, needs=_with_the_one_before)
@click.option("--markdown", "--md", is_flag=True, help="Print Markdown.")
@limit_flag(5)
@json_flag
def command(scope: Scope, markdown: bool, limit: int, as_json: bool) -> None:
    """The last seven days: what was done, what it cost, what came back, and what to do next."""
    from axctl.costs.repricing import priced_graph
    from axctl.insights.week import text
    from axctl.insights.week.digest import week

    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    with priced_graph() as store:
        emit(week(store, scope, limit=limit), as_json, text.as_markdown if markdown else text.as_text)
