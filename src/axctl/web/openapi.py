"""The OpenAPI description. FastAPI describes the requests, and msgspec, which encodes them, the results."""

from dataclasses import dataclass
from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from axctl.web.routing import Router


@dataclass(frozen=True)
class ApiError:
    error: str


def _any_value(_kind: type) -> dict[str, Any]:
    """The schema of a field whose type is `object`."""
    return {"description": "Any JSON value"}


def _answer(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def describe(app: FastAPI, routers: list[Router]) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    results = {route: result for router in routers for route, result in router.results.items()}
    (error, *schemas), components = msgspec.json.schema_components(
        [ApiError, *results.values()], ref_template="#/components/schemas/{name}", schema_hook=_any_value
    )
    known = document.setdefault("components", {}).setdefault("schemas", {})
    for name in ("HTTPValidationError", "ValidationError"):
        known.pop(name, None)
    known.update(components)
    for (method, path, status), schema in zip(results, schemas, strict=True):
        document["paths"][path][method]["responses"][str(status)] = _answer("The result", schema)
    for operations in document["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = _answer("What went wrong", error)
    return document
