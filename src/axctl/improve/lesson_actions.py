"""The user's decisions on lessons. Each one also updates the lesson's proposal, and what the hooks serve."""

from collections.abc import Iterator
from contextlib import contextmanager

from axctl.base.errors import RefusedError
from axctl.improve import actions, proposals
from axctl.improve.patterns import lessons as lesson_pattern
from axctl.lessons import decisions, delivery, listing, table
from axctl.lessons.listing import LessonView
from axctl.lessons.model import Json, Lesson
from axctl.lessons.policy import Policy
from axctl.store.database import Store


def publish(store: Store) -> None:
    """Call it once after `adding.add`, however many lessons were added."""
    proposals.level(store, lesson_pattern.PATTERNS, lesson_pattern.found(store))
    delivery.refresh_briefing(store)


@contextmanager
def _deciding(store: Store, prefix: str) -> Iterator[Lesson]:
    with store.transaction():
        yield table.find(store, prefix)
    publish(store)


def _view(store: Store, lesson: Lesson) -> LessonView:
    return listing.view(store, Policy(store), lesson)


def accept(store: Store, prefix: str) -> LessonView:
    """Hooks tell it from now on. No file is written."""
    with _deciding(store, prefix) as lesson:
        decisions.accept(store, lesson)
    return _view(store, lesson)


def mute(store: Store, prefix: str) -> LessonView:
    with _deciding(store, prefix) as lesson:
        decisions.mute(store, lesson)
    return _view(store, lesson)


def restore(store: Store, prefix: str) -> LessonView:
    with _deciding(store, prefix) as lesson:
        decisions.restore(store, lesson)
    return _view(store, lesson)


def edit_text(store: Store, prefix: str, text: str) -> LessonView:
    with _deciding(store, prefix) as lesson:
        decisions.edit_text(store, lesson, text)
    return _view(store, lesson)


def edit_check(store: Store, prefix: str, check: Json | None) -> LessonView:
    """`check` has been parsed. None takes it away."""
    with _deciding(store, prefix) as lesson:
        decisions.edit_check(store, lesson, check)
    return _view(store, lesson)


def enforce(store: Store, prefix: str, *, on: bool = True, trial: bool = False) -> LessonView:
    """Enforcing accepts the lesson. With `trial`, only half of the new sessions are told it and held to it."""
    with _deciding(store, prefix) as lesson:
        check = Policy(store).standing(lesson).check
        if on and not check:
            raise RefusedError(f"{lesson.id} has no check. `ax lessons edit {lesson.id} --check JSON` gives it one")
        if on:
            decisions.accept(store, lesson)
        decisions.enforce(store, lesson, check if on else None)
    if on and trial:
        actions.accept(store, lesson.id, mode="trial")
    return _view(store, lesson)


def write_down(store: Store, prefix: str, directory: str | None = None) -> actions.Accepted:
    """Put it in the instruction file of the checkout at `directory`, or else of its own repository."""
    publish(store)
    return actions.accept(store, table.find(store, prefix).id, mode="scaffold", directory=directory)
