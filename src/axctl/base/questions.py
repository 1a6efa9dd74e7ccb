"""A question is a function of the store. Its parameters are declared once, on it, and every face offers them.

    def recall(store: Store, q: Annotated[str, Asked("Words, or a question.")], scope: Scope): ...

See `cli.asking.flags`, `web.asking.parameters` and `mcp.tools.offered`.
"""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any, NamedTuple

LARGEST_NUMBER = 2**31


class Asked(NamedTuple):
    """Marks a parameter that a user gives: a `str`, `int`, `bool` or `Sequence[str]`, or a `str | None`."""

    help: str
    # For a number.
    least: int = 1


def asked(question: Callable[..., object]) -> list[tuple[Parameter, Asked]]:
    """The parameters that a user gives, each with its plain type."""
    return [
        (parameter.replace(annotation=parameter.annotation.__origin__, kind=Parameter.KEYWORD_ONLY), mark)
        for parameter in signature(question).parameters.values()
        for mark in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(mark, Asked)
    ]


def constraints(parameter: Parameter, mark: Asked) -> dict[str, Any]:
    """As Pydantic takes them."""
    bounds = {"ge": mark.least, "le": LARGEST_NUMBER} if parameter.annotation is int else {}
    return {"description": mark.help, **bounds}
