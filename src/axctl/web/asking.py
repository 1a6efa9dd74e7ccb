"""A question's parameters, as those of a route."""

from collections.abc import Callable, Sequence
from inspect import Signature
from typing import Annotated, Any

from fastapi import Depends, Query

from axctl.base.questions import asked, constraints

Arguments = dict[str, Any]


def parameters(question: Callable[..., object]) -> Any:
    """For `Annotated[Arguments, parameters(question)]`. A list is written with commas, as on the command line."""
    declared = asked(question)
    lists = [one.name for one, _ in declared if one.annotation == Sequence[str]]

    def given(**arguments: Any) -> Arguments:
        return arguments | {name: arguments[name].split(",") for name in lists}

    offered = []
    for one, mark in declared:
        plain = one.replace(annotation=str, default=",".join(one.default)) if one.name in lists else one
        offered.append(plain.replace(annotation=Annotated[plain.annotation, Query(**constraints(one, mark))]))
    vars(given)["__signature__"] = Signature(offered)
    return Depends(given)
