"""Lessons."""

import json

from fastapi import Request
from pydantic import Field

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.checks.language import GRAMMAR
from axctl.improve import decisions
from axctl.improve.decisions import Decided
from axctl.improve.review import suggestions
from axctl.improve.verbs import VERBS, Choice, edit_as_typed
from axctl.insights.projects import projects
from axctl.lessons import listing as queries
from axctl.lessons import moments, table
from axctl.lessons.model import Status, home_of
from axctl.lessons.replay import replay
from axctl.store.scope import of_repository
from axctl.web.rendering import render
from axctl.web.routing import Body, Count, Filter, Reading, Router, Writing

router = Router("lessons")


class EditRequest(Body):
    text: str
    check: str = Field(default="", description="The check as JSON text. With none, the lesson has no check")
    moment: str | None = Field(default=None, description="The moment as JSON text. An empty one takes it away")
    diff: str | None = Field(default=None, description="The diff that was shown. Any other change to a file is refused")


@router.api("GET", "/lessons")
def lessons(
    store: Reading, repository: Filter = None, error: Filter = None, retired: bool = False, limit: Count = 10
) -> queries.Lessons:
    """As `ax lessons`."""
    return queries.lessons(store, repository_id=repository, limit=limit, error=error, include_retired=retired)


@router.api("GET", "/lessons/{lesson_id}")
def lesson(store: Reading, lesson_id: str) -> queries.LessonDetail:
    """As `ax lessons show`."""
    return queries.lesson(store, lesson_id)


@router.api("POST", "/lessons/{lesson_id}/edit")
def edit(store: Writing, lesson_id: str, body: EditRequest) -> Decided:
    """As `ax lessons edit`, with both the text and the check."""
    shown = body.diff and ("" if body.diff.isspace() else body.diff.replace("\r\n", "\n"))
    return decisions.decide(store, lesson_id, edit_as_typed(body.text, body.check, body.moment), shown_diff=shown)


@router.api("POST", "/lessons/{lesson_id}/undo")
def undo(store: Writing, lesson_id: str, decision: Filter = None, force: bool = False) -> Decided:
    """As `ax lessons undo`. A `decision` that is no longer the last is refused."""
    return decisions.undo(store, lesson_id, decision, directory=paths.home(), force=force)


def _add_route(verb: str) -> None:
    def decide(store: Writing, lesson_id: str, force: bool = False) -> Decided:
        return decisions.decide(store, lesson_id, Choice(verb, force=force), directory=paths.home())

    decide.__name__, decide.__doc__ = (
        verb.replace("-", "_"),
        f"{VERBS[verb].label}. Files go to the lesson's own repository.",
    )
    router.api("POST", f"/lessons/{{lesson_id}}/{verb}")(decide)


for _verb in [name for name in VERBS if name not in ("edit", "verdict")]:
    _add_route(_verb)


@router.page("/lessons")
def list_page(
    request: Request,
    store: Reading,
    repository: Filter = None,
    retired: bool = False,
    limit: Count = 50,
    status: Filter = None,
) -> str:
    if status == "suggested":
        return review_page(request, store, repository, limit)
    only: Status | None = "told" if status == "told" else None
    result = queries.lessons(store, repository_id=repository, limit=limit, include_retired=retired, status=only)
    return render("lessons", request, result=result, projects=projects(store).projects, retired=retired)


@router.page("/lessons/review")
def review_page(request: Request, store: Reading, repository: Filter = None, limit: Count = 10) -> str:
    waiting = suggestions.waiting_ids(store, repository)
    shown = [suggestions.suggestion(store, one, repository) for one in waiting[:limit]]
    lists = {"suggestions": shown, "decided": suggestions.decided_lately(store, repository)}
    return render("lessons_review", request, total=len(waiting), projects=projects(store).projects, **lists)


@router.page("/lessons/{lesson_id}")
def detail_page(request: Request, store: Reading, lesson_id: str) -> str:
    return render("lesson", request, detail=lesson(store, lesson_id))


@router.page("/lessons/{lesson_id}/edit")
def edit_page(request: Request, store: Reading, lesson_id: str) -> str:
    found = lesson(store, lesson_id).lesson
    check = json.dumps(found.check, indent=2, ensure_ascii=False) if found.check else ""
    timing = {
        "moment": json.dumps(found.moment, ensure_ascii=False) if found.moment else "",
        "moment_grammar": moments.GRAMMAR,
    }
    return render("lesson_edit", request, lesson=found, check=check, grammar=GRAMMAR, **timing)


@router.page("/lessons/{lesson_id}/replay")
def replay_part(
    request: Request, store: Reading, lesson_id: str, check: str = "", text: str = "", moment: str | None = None
) -> str:
    """What an edit would do. Nothing is stored."""
    try:
        plan = decisions.decide(store, lesson_id, edit_as_typed(text.strip() or None, check, moment), dry_run=True)
        replayed = (
            replay(store, plan.check, of_repository(home_of(table.find(store, lesson_id)))) if plan.check else None
        )
    except RefusedError as error:
        return render("lesson_replay", request, fault=str(error))
    reminders = plan.moment and moments.replay(store, table.find(store, lesson_id), plan.moment)
    return render("lesson_replay", request, fault=None, replay=replayed, plan=plan, reminders=reminders)
