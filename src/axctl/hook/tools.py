"""Prompts and tool calls: a guard before a known-bad call, and whatever the agent should hear at this point."""

from axctl.base import config
from axctl.briefing.served import Served
from axctl.hook.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import LessonItem
    from axctl.hook.event import Answer


def handle(event: Event) -> "Answer | None":
    if not event.cwd:
        return None
    lessons = Served(event.cwd, event.harness).lessons
    if event.name == "UserPromptSubmit":
        return _owed_start(event) | _reminders(event, lessons)
    from axctl.hook import guards

    is_before = event.name == "PreToolUse"
    if is_before and (denial := guards.before(event, lessons)):
        return denial
    answer: Answer = {}
    if not is_before:
        guards.after(event, lessons)
    # Either way the model gets it with the call's result.
    if is_before == event.dialect.hears_before_a_call:
        answer = _owed_start(event) | _reminders(event, lessons) | _file_memory(event)
    return answer if is_before else answer | (_hint(event, lessons) or _seen_before(event))


def _owed_start(event: Event) -> "Answer":
    """Some harnesses drop the start block, and fire no start hook that could give it again."""
    if event.dialect.after_compaction != "loses":
        return {}
    from axctl.hook import contexts

    if not (source := contexts.take_owed(event)):
        return {}
    from axctl.hook import start

    event.payload["source"] = source
    return start.briefing(event)


def _reminders(event: Event, lessons: "list[LessonItem]") -> "Answer":
    if not any(lesson.moment for lesson in lessons):
        return {}
    from axctl.hook.reminders import remind

    return remind(event, lessons)


def _file_memory(event: Event) -> "Answer":
    if not config.load(event.cwd).hooks_file_memory:
        return {}
    from axctl.hook import file_memory

    return file_memory.handle(event) or {}


def _hint(event: Event, lessons: "list[LessonItem]") -> "Answer":
    if not lessons or event.call.kind == "edit":
        return {}
    from axctl.hook.hints import hint

    return hint(event, lessons) or {}


def _seen_before(event: Event) -> "Answer":
    from axctl.hook.failures import after_call

    return after_call(event)
