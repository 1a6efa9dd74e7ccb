"""A question's parameters, as flags."""

from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

import click

from axctl.base.questions import LARGEST_NUMBER, Asked, asked
from axctl.cli.options import Command, comma_list


def _settings(parameter: Parameter, mark: Asked) -> dict[str, Any]:
    default, stated = parameter.default, mark.help.removesuffix(".")
    if parameter.annotation is bool:
        return {"is_flag": True, "help": mark.help}
    if parameter.annotation is int:
        kind = click.IntRange(mark.least, LARGEST_NUMBER)
        return {"type": kind, "metavar": "N", "default": default, "help": f"{stated} ({default})."}
    if parameter.annotation == Sequence[str]:
        listed = ",".join(default)
        return {"default": listed, "callback": lambda _, __, text: comma_list(text), "help": f"{stated} ({listed})."}
    return {"default": default, "help": mark.help}


def flags(question: Callable[..., object]) -> Callable[[Command], Command]:
    """A flag for each parameter with a default. The command takes the others as its arguments."""

    def decorate(command: Command) -> Command:
        for parameter, mark in reversed(asked(question)):
            if parameter.default is not Parameter.empty:
                click.option(f"--{parameter.name.replace('_', '-')}", **_settings(parameter, mark))(command)
        return command

    return decorate
