"""Putting the routes together, and turning errors into answers."""

import os
import pkgutil
from functools import cache
from importlib import import_module

import apsw
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from axctl import __version__
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.store.database import explained
from axctl.web import openapi, routes
from axctl.web.guard import Guard
from axctl.web.rendering import render
from axctl.web.routing import Router, as_json

_EXPECTED = (AxError, OSError, apsw.Error, HTTPException, RequestValidationError)


def _status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            return 400, "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        case NotFoundError():
            return 404, str(error)
        case RefusedError():
            return 400, str(error)
        case AxError() | apsw.Error() if isinstance(error.__cause__ or error, apsw.Error):
            return 503, str(explained(error) if isinstance(error, apsw.Error) else error)
        case AxError():
            return 409, str(error)
        case OSError():
            return 500, str(error)
    return 500, f"{error!r}. This is a bug in ax; the terminal that runs `ax serve` shows where."


def _answer_error(request: Request, error: Exception) -> Response:
    status, message = _status_and_message(error)
    if request.url.path.startswith("/api/"):
        return as_json({"error": message}, status)
    return HTMLResponse(render("error", request, status=status, message=message), status)


def create_app() -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN.
    app = FastAPI(title="ax", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    names = [module.name for module in pkgutil.iter_modules(routes.__path__)]
    routers: list[Router] = [import_module(f"{routes.__name__}.{name}").router for name in names]
    for router in routers:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static")))
    for kind in (*_EXPECTED, Exception):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(Guard)
    app.openapi = cache(lambda: openapi.describe(app, routers))  # type: ignore[method-assign]
    return app
