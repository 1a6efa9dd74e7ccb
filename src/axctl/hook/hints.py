"""After a call that failed in a known way, tell its lesson once."""

import os

from axctl.base import config, paths
from axctl.briefing import notes, triggers
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import LessonItem
    from axctl.hook.calls import CallResult
    from axctl.hook.event import Answer

_MOST_NAMES = 50


def is_attempted(event: Event, lesson: "LessonItem") -> bool:
    call = event.call
    cwd = os.path.realpath(call.cwd)
    return triggers.is_attempted(lesson.trigger, call.command, call.target, cwd, paths.checkout_root(cwd) or cwd)


def first_unsent(event: Event, route: str, lessons: "list[LessonItem]") -> "LessonItem | None":
    sent = {item for entry in event.history("delivery") if entry["route"] == route for item in entry["items"]}
    return next((lesson for lesson in lessons if lesson.id not in sent), None)


def _has_failed_so(event: Event, lesson: "LessonItem", result: "CallResult") -> bool:
    trigger, output = lesson.trigger, result.output
    if "path" in trigger:
        is_missing = result.has_failed or "no such file" in output.lower()
        return is_missing and is_attempted(event, lesson)
    has_form = "words" in trigger or "name" in trigger
    # Error-like text in a file that was read is no failure.
    if not has_form and not result.has_failed and event.call.kind not in ("shell", "poll"):
        return False
    return (not has_form or is_attempted(event, lesson)) and triggers.shows_error(trigger, output)


def hint(event: Event, lessons: "list[LessonItem]") -> "Answer | None":
    result = event.result
    if not (result and result.output):
        return None
    matching = [lesson for lesson in lessons if _has_failed_so(event, lesson, result)]
    if not matching or not config.load(event.cwd).retro_inject:
        return None
    given = given_trials(event, matching)
    allowed = [lesson for lesson in matching if lesson.may_tell(event.harness, given)]
    if not (lesson := first_unsent(event, "failure", allowed)):
        return None
    from axctl.shell.failure_names import named_failures

    # With its names on record, the same failure is not told again as one that earlier sessions met.
    text, names = notes.block([lesson]), [failure.name for failure in named_failures(result.output)[:_MOST_NAMES]]
    event.record("delivery", route="failure", items=[lesson.id], names=names, characters=len(text))
    return event.context(text)
