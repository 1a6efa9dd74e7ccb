"""Tool events: a guard before a known-bad call, and a hint after a known failure."""

from axctl.base import config
from axctl.briefing.served import Served
from axctl.hook import guards
from axctl.hook.event import Event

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
    if not lessons or event.call.kind == "edit":
        return None
    from axctl.hook.hints import hint

    return hint(event, lessons)


def _file_memory(event: Event) -> "Answer | None":
    if not config.load(event.cwd).hooks_file_memory:
        return None
    from axctl.hook import file_memory

    return file_memory.handle(event)
