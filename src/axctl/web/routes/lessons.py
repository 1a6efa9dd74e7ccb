"""Lessons."""

from fastapi import Request

from axctl.insights.projects import projects
from axctl.lessons import listing as queries
from axctl.web.rendering import render
from axctl.web.routing import Count, Filter, Reading, Router

router = Router("lessons")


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


@router.page("/lessons")
def list_page(
    request: Request, store: Reading, repository: Filter = None, retired: bool = False, limit: Count = 50
) -> str:
    result = lessons(store, repository, None, retired, limit)
    return render("lessons", request, result=result, projects=projects(store).projects, retired=retired)


@router.page("/lessons/{lesson_id}")
def detail_page(request: Request, store: Reading, lesson_id: str) -> str:
    return render("lesson", request, detail=lesson(store, lesson_id))
