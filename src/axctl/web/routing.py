"""How a query becomes a route: its result is encoded as the CLI encodes it, and its type goes into OpenAPI."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any, TypeVar, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from axctl.base.period import Period, chosen_period
from axctl.harnesses import known_source
from axctl.store import database
from axctl.store.database import Store
from axctl.store.scope import Scope

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

EVERY_ROW = 100_000


def _reading() -> Iterator[Store]:
    with database.reading() as store:
        yield store


def _writing() -> Iterator[Store]:
    with database.writing() as store:
        yield store


Reading = Annotated[Store, Depends(_reading)]
Writing = Annotated[Store, Depends(_writing)]
Count = Annotated[int, Query(ge=1, le=EVERY_ROW)]
# A form sends an empty string for a filter that is not set.
_BLANK_IS_NONE = BeforeValidator(lambda text: text or None)
Filter = Annotated[Annotated[str, Field(max_length=2000)] | None, _BLANK_IS_NONE]
Days = Annotated[Annotated[int, Field(ge=1, le=999_999, description="The last so many days")] | None, _BLANK_IS_NONE]


def _period(
    since: Days = None,
    start: Annotated[Filter, Query(alias="from", description="A local day: a date, today or yesterday")] = None,
    end: Annotated[Filter, Query(alias="to", description="The last local day")] = None,
    month: Annotated[Filter, Query(description="As 2026-06")] = None,
) -> Period:
    return chosen_period(since, start, end, month)


During = Annotated[Period, Depends(_period)]


def _scope(period: During, repository: Filter = None, source: Filter = None) -> Scope:
    return Scope(period, (repository,) if repository else None, known_source(source))


Scoped = Annotated[Scope, Depends(_scope)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


def as_json(result: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(result), status, media_type="application/json")


class Router(APIRouter):
    def __init__(self, topic: str) -> None:
        super().__init__(tags=[topic])
        # The method, path and status of each API route, with the type that it answers with.
        self.results: dict[tuple[str, str, int], Any] = {}

    def api(self, method: str, path: str, status: int = 200) -> Callable[[Endpoint], Endpoint]:
        """Serve a function's result under /api. The function stays as it is, for pages to call."""

        def register(function: Endpoint) -> Endpoint:
            @wraps(function)
            def encoded(**arguments: object) -> Response:
                return as_json(function(**arguments), status)

            self.add_api_route(f"/api{path}", encoded, methods=[method], response_model=None, status_code=status)
            self.results[method.lower(), f"/api{path}".replace(":path}", "}"), status] = get_type_hints(function)[
                "return"
            ]
            return function

        return register

    def page(self, path: str) -> Callable[[Endpoint], Endpoint]:
        return self.get(path, response_class=HTMLResponse, include_in_schema=False)
