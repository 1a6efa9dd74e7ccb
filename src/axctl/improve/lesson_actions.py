"""The user's decisions on lessons. Each one also updates the lesson's proposal, and what the hooks serve."""

from collections.abc import Iterator
from contextlib import contextmanager

from axctl.base.errors import RefusedError
from axctl.checks.language import parse
from axctl.improve import actions, model, opportunities, transitions
from axctl.improve import decisions as of_proposals
from axctl.improve.actions import publish as publish
from axctl.improve.patterns.lessons import can_guard
from axctl.lessons import decisions, listing, table
from axctl.lessons.listing import LessonView
from axctl.lessons.model import Json, Lesson, home_of
from axctl.lessons.policy import Policy
from axctl.lessons.replay import Replay, replay
from axctl.store.database import Store
from axctl.store.scope import of_repository

_REJECTED = "trigger = 'lesson:' || ? AND status = 'rejected' AND pattern != 'escalation'"
_OF_LESSON = "proposal_id IN (SELECT id FROM proposal WHERE trigger = 'lesson:' || ?)"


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
        _restore(store, lesson)
        decisions.accept(store, lesson)
    return _view(store, lesson)


def mute(store: Store, prefix: str) -> LessonView:
    """A running trial ends, since neither arm would be told."""
    with _deciding(store, prefix) as lesson:
        decisions.mute(store, lesson)
        _end(store, lesson, "trial")
    return _view(store, lesson)


def restore(store: Store, prefix: str) -> LessonView:
    with _deciding(store, prefix) as lesson:
        _restore(store, lesson)
    return _view(store, lesson)


def _restore(store: Store, lesson: Lesson) -> None:
    decisions.restore(store, lesson)
    for rejected in model.proposals_where(store, _REJECTED, (lesson.id,)):
        of_proposals.undo(store, rejected.id, None)


def _end(store: Store, lesson: Lesson, *phases: transitions.Phase) -> None:
    for run in model.experiments_where(store, _OF_LESSON, (lesson.id,)):
        if transitions.phase(run) in phases:
            of_proposals.end(store, run)


def edit(store: Store, prefix: str, *, text: str | None = None, check: str | None = None) -> LessonView:
    """What is None stays as it is. `check` is as the user typed it, and empty or `null` takes it away."""
    with _deciding(store, prefix) as lesson:
        if text is not None and decisions.sentence(text) != Policy(store).standing(lesson).text:
            decisions.edit_text(store, lesson, text)
        if check is not None:
            _set_check(store, lesson, _typed(check))
    return _view(store, lesson)


def _typed(check: str) -> Json | None:
    return None if check.strip() in ("", "null") else parse(check)


def try_check(store: Store, prefix: str, check: str) -> Replay | None:
    """What a check would have found where the lesson applies. Nothing is stored."""
    parsed = _typed(check)
    return replay(store, parsed, of_repository(home_of(table.find(store, prefix)))) if parsed else None


def _set_check(store: Store, lesson: Lesson, check: Json | None) -> None:
    """What an experiment has counted so far was counted by the old check."""
    standing = Policy(store).standing(lesson)
    if check == standing.check:
        return
    decisions.edit_check(store, lesson, check)
    if standing.is_enforced and not check:
        _end(store, lesson, "guard")
    for run in model.experiments_where(store, f"{_OF_LESSON} AND locked_verdict IS NULL", (lesson.id,)):
        store.run("DELETE FROM checkpoint WHERE experiment_id = ?", (run.id,))
    opportunities.refresh(store)


def edit_text(store: Store, prefix: str, text: str) -> LessonView:
    with _deciding(store, prefix) as lesson:
        decisions.edit_text(store, lesson, text)
    return _view(store, lesson)


def edit_check(store: Store, prefix: str, check: Json | None) -> LessonView:
    """`check` has been parsed. None takes it away."""
    with _deciding(store, prefix) as lesson:
        _set_check(store, lesson, check)
    return _view(store, lesson)


def enforce(store: Store, prefix: str, *, on: bool = True, trial: bool = False, force: bool = False) -> LessonView:
    """It accepts the lesson, and starts an experiment. With `trial`, half of the new sessions are held to it."""
    with _deciding(store, prefix) as lesson:
        standing = Policy(store).standing(lesson)
        if not on:
            decisions.enforce(store, lesson, None)
            _end(store, lesson, "guard", *(("trial",) if standing.is_enforced else ()))
        elif not standing.check and (trial or not can_guard(lesson)):
            raise RefusedError(f"{lesson.id} has no check. `ax lessons edit {lesson.id} --check JSON` gives it one")
        elif trial or not standing.guard:
            decisions.enforce(store, lesson, standing.check)
            if standing.status != "muted":
                decisions.accept(store, lesson)
            actions.accept(store, lesson.id, mode="trial" if trial else "guard", force=force)
    return _view(store, lesson)


def write_down(store: Store, prefix: str, directory: str | None = None) -> actions.Accepted:
    """Put it in the instruction file of the checkout at `directory`, or else of its own repository."""
    return actions.accept(store, table.find(store, prefix).id, mode="scaffold", directory=directory)
