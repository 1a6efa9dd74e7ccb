"""Instruction files, and checks replayed."""

import os

from fastapi import Request

from axctl.base import paths
from axctl.base.errors import NotFoundError, RefusedError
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


def _root(store: Store, repository: str | None, checkout: str | None, *, to_change: bool = False) -> str:
    known = audit.checkouts_of(store, repository)[1]
    if not known or checkout not in (None, *known):
        raise NotFoundError(
            f"{checkout} is no checkout of this project" if known else "No checkout of this project is on this machine"
        )
    if to_change and not checkout and audit.is_side_worktree(known[0]) and known[0] != paths.current_root(os.getcwd()):
        raise RefusedError(f"Choose the checkout to change, with `checkout`: {', '.join(known)}")
    return checkout or known[0]


@router.api("GET", "/replay")
def replay(store: Reading, scope: Scoped, lesson: Filter = None, check: str | None = None, limit: Count = 5) -> Replay:
    """As `ax lessons replay`."""
    return replay_either(store, lesson, check, scope, examples=limit)


@router.api("GET", "/instructions")
def instructions(
    store: Reading, repository: Filter = None, checkout: Filter = None, with_text: bool = False
) -> audit.Audit:
    """As `ax instructions`."""
    return audit.audit(store, _root(store, repository, checkout), with_text=with_text)


@router.api("GET", "/instructions/{finding_id}/fix")
def preview(store: Reading, finding_id: str, repository: Filter = None, checkout: Filter = None) -> fixes.Fix:
    """As `ax instructions fix --dry-run`."""
    return fixes.preview(store, _root(store, repository, checkout), finding_id)


@router.api("POST", "/instructions/{finding_id}/fix")
def fix(
    store: Writing, finding_id: str, body: Agreement, repository: Filter = None, checkout: Filter = None
) -> fixes.Fix:
    """As `ax instructions fix --yes`."""
    return fixes.fix(
        store, _root(store, repository, checkout, to_change=True), finding_id, shown=body.diff.replace("\r\n", "\n")
    )


@router.api("POST", "/instructions/{finding_id}/undo")
def undo(store: Writing, finding_id: str, repository: Filter = None, checkout: Filter = None) -> fixes.Undone:
    """As `ax instructions undo`."""
    return fixes.undo(store, _root(store, repository, checkout), finding_id)


@router.page("/instructions")
def page(
    request: Request, store: Reading, repository: Filter = None, checkout: Filter = None, file: Filter = None
) -> str:
    shared = {"projects": projects(store).projects, "words": text}
    repository, checkouts = audit.checkouts_of(store, repository)
    if not checkouts:
        return render("instructions", request, result=None, repository=repository, **shared)
    # The last project's checkout is still in the form when another project is chosen.
    result = instructions(store, repository, checkout if checkout in checkouts else None, with_text=True)
    shown = next((one for one in result.files if one.path == file), None) or audit.most_telling(result)
    return render(
        "instructions",
        request,
        result=result,
        repository=repository,
        checkouts={path: audit.is_side_worktree(path) for path in checkouts},
        shown=shown,
        stretches=annotated.stretches(result, shown) if shown else [],
        made=fixes.made(store, result.root),
        **shared,
    )
