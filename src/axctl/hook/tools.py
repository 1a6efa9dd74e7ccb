"""Tool events: a guard before a known-bad call, and a hint after a known failure."""

from importlib import import_module

from axctl.base import config
from axctl.briefing.served import Served
from axctl.hook import guards
from axctl.hook.event import Event
from axctl.hook.hints import hint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.hook.event import Answer


def handle(event: Event) -> "Answer | None":
    if not event.cwd:
        return None
    lessons = Served(event.cwd, event.harness).lessons
    if event.name == "PreToolUse":
        return guards.before(event, lessons) or _file_memory(event)
    guards.after(event, lessons)
    return None if event.call.kind == "edit" else hint(event, lessons)


def _file_memory(event: Event) -> "Answer | None":
    if not config.load(event.cwd).hooks_file_memory:
        return None
    answer: Answer | None = import_module("axctl.hook.file_memory").handle(event)
    return answer
