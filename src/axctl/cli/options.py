"""Flags and output that all commands share."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from axctl.base.period import Period, chosen_period
from axctl.base.text import printable
from axctl.store import database
from axctl.store.scope import Scope, chosen_repositories

T = TypeVar("T")
Command = TypeVar("Command", bound=Callable[..., Any])


class _Days(click.ParamType):  # type: ignore[type-arg]
    name = "days"

    def __init__(self, allows_all: bool = False) -> None:
        self._allows_all = allows_all

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if self._allows_all and str(value).lower() == "all":
            return 0
        match = re.fullmatch(r"([0-9]{1,6})d?", str(value).strip().lower())
        if not match or not int(match[1]):
            self.fail(f"{value!r} is not a number of days, such as 7 or 7d", param, ctx)
        return int(match[1])


DAYS = _Days()
COUNT = click.IntRange(1, 2**31)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
project_flag = click.option("--project", help="Only this project, by name or path.")
here_flag = click.option("--here", is_flag=True, help="Only the repository of the current directory.")


def limit_flag(default: int) -> Callable[[Command], Command]:
    return click.option("--limit", type=COUNT, metavar="N", default=default, help=f"At most N results ({default}).")


def period_flags(
    default: int | None = None,
    days_flag: str = "--since",
    days_help: str = "Only the last so many days",
    *,
    allows_all: bool = False,
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """`--since`, `--from`, `--to` and `--month`, which the command gets as `period`."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        @click.option(
            days_flag, "since", type=_Days(allows_all), help=f"{days_help}{f' ({default})' if default else ''}."
        )
        @calendar_flags
        @wraps(function)
        def command(since: int | None, start: str | None, end: str | None, month: str | None, **others: Any) -> T:
            return function(period=chosen_period(since, start, end, month, default), **others)

        return command

    return decorate


def calendar_flags(function: Command) -> Command:
    start = click.option("--from", "start", metavar="DAY", help="From this local day: a date, today or yesterday.")
    end = click.option("--to", "end", metavar="DAY", help="Up to and including this local day.")
    return start(end(click.option("--month", metavar="YYYY-MM", help="Only this month.")(function)))


def scope_flags(
    default: int | None = None, *, source: bool = False, needs: Callable[[Period], Period] = lambda period: period
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """A period, `--project`, `--here` and perhaps `--source`, which the command gets as `scope`.

    `needs` gives the period whose sessions it takes to answer for the one chosen.
    """

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        @period_flags(default)
        @project_flag
        @here_flag
        @wraps(function)
        def command(period: Period, project: str | None, here: bool, source: str | None = None, **others: Any) -> T:
            from axctl.cli.first_answer import read_for_answer
            from axctl.harnesses import known_source

            read_for_answer(needs(period), here=here)
            repository_ids = None
            if project or here:
                with database.reading() as store:
                    repository_ids = chosen_repositories(store, project, here=here)
            return function(scope=Scope(period, repository_ids, known_source(source)), **others)

        return click.option("--source", help="Only this harness.")(command) if source else command

    return decorate


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def say(text: str) -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(text), err=True)


def emit(result: T, as_json: bool, as_text: Callable[[T], str]) -> None:
    if as_json:
        from axctl.base.output import to_json

        click.echo(to_json(result))
    else:
        from axctl.cli.first_answer import has_read

        # It has been done, or is under way.
        if has_read() and isinstance(steps := getattr(result, "next", None), list):
            steps[:] = [one for one in steps if one.command != "ax ingest"]
        say(as_text(result))
