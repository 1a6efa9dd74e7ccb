"""Why a file's lines, or a commit's, are as they are."""

from itertools import groupby
from typing import Annotated

from fastapi import Request

from axctl.base import paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.insights.projects import projects
from axctl.instructions.audit import checkouts_of
from axctl.memory.why import text, tracing
from axctl.memory.why.edits import most_edited
from axctl.store.database import Store
from axctl.web.asking import Arguments, parameters
from axctl.web.rendering import render
from axctl.web.routing import EVERY_ROW, Filter, Reading, Router

router = Router("why")

_MOST_FILES, _MOST_LINES = 40, 10_000


def _checkout(store: Store, repository: str | None) -> tuple[str, str] | None:
    owner, known = checkouts_of(store, repository)
    return (owner, known[0]) if owner and known else None


def _root(checkout: tuple[str, str] | None) -> str:
    """Only files of a known checkout are served."""
    if not checkout or not paths.checkout_root(checkout[1]):
        raise NotFoundError("No git checkout of this project is on this machine")
    return checkout[1]


@router.api("GET", "/why")
def why(store: Reading, asked: Annotated[Arguments, parameters(tracing.why)], repository: Filter = None) -> tracing.Why:
    """As `ax why`, from the root of the project's checkout."""
    return tracing.why(store, directory=_root(_checkout(store, repository)), **asked)


def _answer(store: Store, checkout: tuple[str, str] | None, target: str, history: bool) -> tracing.Why | str:
    try:
        return tracing.why(store, target, history=history, limit=EVERY_ROW, directory=_root(checkout))
    except (NotFoundError, RefusedError) as error:
        return str(error)


@router.page("/why")
def why_page(
    request: Request, store: Reading, target: Filter = None, repository: Filter = None, history: bool = False
) -> str:
    checkout = _checkout(store, repository)
    answer = _answer(store, checkout, target, history) if target else ""
    found, problem = (None, answer) if isinstance(answer, str) else (answer, None)
    lines = found.lines[:_MOST_LINES] if found else []
    return render(
        "origins",
        request,
        target=target,
        found=found,
        problem=problem,
        makers=tracing.commit_sessions(store, repository, target) if problem else [],
        runs=[list(run) for _, run in groupby(lines, key=lambda line: (line.file, line.origin))],
        most_lines=_MOST_LINES,
        files=most_edited(store, *checkout, _MOST_FILES) if checkout and not found else [],
        repository=checkout and checkout[0],
        projects=projects(store).projects,
        words=text,
    )
