"""Instruction files, and checks replayed."""

from fastapi import Request

from axctl.base.errors import NotFoundError
from axctl.insights.projects import projects
from axctl.instructions import annotated, audit, text
from axctl.lessons.replay import Replay, replay_either
from axctl.project import instruction_fixes as fixes
from axctl.store.database import Store
from axctl.web.rendering import render
from axctl.web.routing import Body, Count, Filter, Reading, Router, Scoped, Writing

router = Router("instructions")


class Agreement(Body):
    # The diff that was shown. A fix that would now do something else is refused.
    diff: str = ""


def _root(store: Store, repository: str | None) -> str:
    if not (found := audit.checkout_of(store, repository)):
        raise NotFoundError("No checkout of this project is on this machine")
    return found[1]


@router.api("GET", "/replay")
def replay(store: Reading, scope: Scoped, lesson: Filter = None, check: str | None = None, limit: Count = 5) -> Replay:
    """As `ax lessons replay`."""
    return replay_either(store, lesson, check, scope, examples=limit)


@router.api("GET", "/instructions")
def instructions(store: Reading, repository: Filter = None, with_text: bool = False) -> audit.Audit:
    """As `ax instructions`."""
    return audit.audit(store, _root(store, repository), with_text=with_text)


@router.api("GET", "/instructions/{finding_id}/fix")
def preview(store: Reading, finding_id: str, repository: Filter = None) -> fixes.Fix:
    """As `ax instructions fix --dry-run`."""
    return fixes.preview(store, _root(store, repository), finding_id)


@router.api("POST", "/instructions/{finding_id}/fix")
def fix(store: Writing, finding_id: str, body: Agreement, repository: Filter = None) -> fixes.Fix:
    """As `ax instructions fix --yes`."""
    return fixes.fix(store, _root(store, repository), finding_id, shown=body.diff.replace("\r\n", "\n"))


@router.api("POST", "/instructions/{finding_id}/undo")
def undo(store: Writing, finding_id: str, repository: Filter = None) -> fixes.Undone:
    """As `ax instructions undo`."""
    return fixes.undo(store, _root(store, repository), finding_id)


@router.page("/instructions")
def page(request: Request, store: Reading, repository: Filter = None, file: Filter = None) -> str:
    shared = {"projects": projects(store).projects, "words": text}
    if not (place := audit.checkout_of(store, repository)):
        return render("instructions", request, result=None, repository=repository, **shared)
    result = instructions(store, place[0], with_text=True)
    shown = next((one for one in result.files if one.path == file), None) or audit.most_telling(result)
    return render(
        "instructions",
        request,
        result=result,
        repository=place[0],
        shown=shown,
        stretches=annotated.stretches(result, shown) if shown else [],
        made=fixes.made(store, result.root),
        **shared,
    )
