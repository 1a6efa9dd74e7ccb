"""Lessons."""

import json

from fastapi import Request
from pydantic import Field

from axctl.base.errors import RefusedError
from axctl.checks.language import GRAMMAR
from axctl.checks.wording import describe
from axctl.improve import lesson_actions
from axctl.improve.review import suggestions
from axctl.insights.projects import projects
from axctl.lessons import listing as queries
from axctl.web.rendering import render
from axctl.web.routing import Body, Count, Filter, Reading, Router, Writing

router = Router("lessons")


class EditRequest(Body):
    text: str
    check: str = Field(default="", description="The check as JSON text. With none, the lesson has no check")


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


@router.api("POST", "/lessons/{lesson_id}/accept")
def accept(store: Writing, lesson_id: str) -> queries.LessonView:
    """As accepting in `ax lessons review`, which mutes an earlier wish that this one overrides."""
    suggestions.decide(store, lesson_id, "accept")
    return queries.lesson(store, lesson_id).lesson


@router.api("POST", "/lessons/{lesson_id}/mute")
def mute(store: Writing, lesson_id: str) -> queries.LessonView:
    """As `ax lessons mute`."""
    return lesson_actions.mute(store, lesson_id)


@router.api("POST", "/lessons/{lesson_id}/restore")
def restore(store: Writing, lesson_id: str) -> queries.LessonView:
    """As `ax lessons restore`."""
    return lesson_actions.restore(store, lesson_id)


@router.api("POST", "/lessons/{lesson_id}/stop-enforcing")
def stop_enforcing(store: Writing, lesson_id: str) -> queries.LessonView:
    """As `ax lessons enforce --off`."""
    return lesson_actions.enforce(store, lesson_id, on=False)


@router.api("POST", "/lessons/{lesson_id}/edit")
def edit(store: Writing, lesson_id: str, body: EditRequest) -> queries.LessonView:
    """As `ax lessons edit`, with both the text and the check."""
    return lesson_actions.edit(store, lesson_id, text=body.text, check=body.check)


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
    result = lessons(store, repository, None, retired, limit)
    return render("lessons", request, result=result, projects=projects(store).projects, retired=retired)


@router.page("/lessons/review")
def review_page(request: Request, store: Reading, repository: Filter = None, limit: Count = 10) -> str:
    waiting = suggestions.waiting_ids(store, repository)
    shown = [suggestions.suggestion(store, one, repository) for one in waiting[:limit]]
    return render("lessons_review", request, suggestions=shown, total=len(waiting), projects=projects(store).projects)


@router.page("/lessons/{lesson_id}")
def detail_page(request: Request, store: Reading, lesson_id: str) -> str:
    detail = lesson(store, lesson_id)
    check = detail.lesson.check
    return render("lesson", request, detail=detail, description=check and describe(check))


@router.page("/lessons/{lesson_id}/edit")
def edit_page(request: Request, store: Reading, lesson_id: str) -> str:
    found = lesson(store, lesson_id).lesson
    check = json.dumps(found.check, indent=2, ensure_ascii=False) if found.check else ""
    return render("lesson_edit", request, lesson=found, check=check, grammar=GRAMMAR)


@router.page("/lessons/{lesson_id}/replay")
def replay_part(request: Request, store: Reading, lesson_id: str, check: str = "") -> str:
    try:
        replay = lesson_actions.try_check(store, lesson_id, check)
    except RefusedError as error:
        return render("lesson_replay", request, fault=str(error))
    return render("lesson_replay", request, fault=None, replay=replay)
