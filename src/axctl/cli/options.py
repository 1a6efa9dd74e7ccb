"""Flags and output that all commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from axctl.base.text import printable

T = TypeVar("T")
Command = TypeVar("Command", bound=Callable[..., Any])


class _Days(click.ParamType):  # type: ignore[type-arg]
    name = "days"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"([0-9]{1,6})d?", str(value).strip().lower())
        if not match or not int(match[1]):
            self.fail(f"{value!r} is not a number of days, such as 7 or 7d", param, ctx)
        return int(match[1])


DAYS = _Days()
COUNT = click.IntRange(1, 2**31)

json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
here_flag = click.option("--here", is_flag=True, help="Only the repository of the current directory.")


def limit_flag(default: int) -> Callable[[Command], Command]:
    return click.option("--limit", type=COUNT, metavar="N", default=default, help=f"At most N results ({default}).")


def since_flag(default: int | None = None) -> Callable[[Command], Command]:
    hint = f" ({default})" if default else ""
    return click.option("--since", type=DAYS, default=default, help=f"Only the last so many days{hint}.")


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
        say(as_text(result))
