"""The parameters that stand for a `Period` or a `Scope`, declared once for every tool that takes one."""

from collections.abc import Container
from inspect import Parameter
from typing import Annotated, Any

from pydantic import Field

from axctl.base.period import chosen_period
from axctl.harnesses import known_source
from axctl.store.database import Store
from axctl.store.scope import Scope, chosen_repositories

Project = Annotated[str | None, Field(description="A project's name, or a path in it.")]
_OF_PERIOD: dict[str, Any] = {
    "sinceDays": Annotated[int | None, Field(ge=1, le=100_000, description="Only the last so many days.")],
    "start": Annotated[str | None, Field(alias="from", description="A local day: YYYY-MM-DD, today or yesterday.")],
    "to": Annotated[str | None, Field(description="The last local day.")],
    "month": Annotated[str | None, Field(description="YYYY-MM.")],
}
_OF_SCOPE = _OF_PERIOD | {
    "project": Project,
    "source": Annotated[str | None, Field(description="Only this harness.")],
}


def parameters(declared: Parameter) -> list[Parameter]:
    """What an agent is offered for a tool's own parameter."""
    types = {"period": _OF_PERIOD, "scope": _OF_SCOPE}.get(declared.name)
    if not types:
        return [declared.replace(kind=Parameter.KEYWORD_ONLY)]
    return [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in types.items()]


def resolved(store: Store, declared: Container[str], arguments: dict[str, Any]) -> dict[str, Any]:
    """An agent's arguments, as the tool takes them."""
    if "period" not in declared and "scope" not in declared:
        return arguments
    own = dict(arguments)
    period = chosen_period(*(own.pop(name, None) for name in ("sinceDays", "from", "to", "month")))
    if "period" in declared:
        return own | {"period": period}
    scope = Scope(period, chosen_repositories(store, own.pop("project", None)), known_source(own.pop("source", None)))
    return own | {"scope": scope}
