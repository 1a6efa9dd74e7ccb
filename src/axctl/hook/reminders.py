"""When a rule's moment comes, in a prompt or a call, say the rule again. Each context hears it once."""

import os

from axctl.base import config, paths
from axctl.base.voice import OPENINGS
from axctl.briefing import moments, notes
from axctl.hook.contexts import ContextWindow
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.items import LessonItem
    from axctl.briefing.moments import Moment
    from axctl.hook.event import Answer


def remind(event: Event, lessons: "list[LessonItem]") -> "Answer":
    reminded = ContextWindow(event).reminded
    waiting: dict[str, Moment] = {one.id: one.moment for one in lessons if one.moment and one.id not in reminded}
    has_come = (_in_prompt if event.name == "UserPromptSubmit" else _in_call)(event, waiting)
    due = [lesson for lesson in lessons if lesson.id in has_come]
    if not due or not config.load(event.cwd).retro_inject:
        return {}
    given = given_trials(event, due)
    with ContextWindow(event) as context:
        unheard = [one for one in due if one.may_remind(given) and one.id not in context.reminded]
        # What finds no room now waits for its next moment.
        if not (told := notes.fitted_reminders(unheard, event.room)):
            return {}
        context.reminded += [one.id for one in told]
    text = notes.reminder(told)
    event.record("delivery", route="moment", items=[one.id for one in told], characters=len(text))
    return event.context(text)


def _in_prompt(event: Event, waiting: "dict[str, Moment]") -> dict[str, str]:
    prompt = event.text("prompt").lstrip()
    found = {} if prompt.startswith(OPENINGS) else moments.in_prompt(waiting, prompt)
    if not found or "</" not in prompt:
        return found
    # A front end's wrapper, or another agent's message, is not what the person asks for.
    from axctl.harnesses.reading.speech import spoken

    said = spoken(prompt)
    return moments.in_prompt(waiting, said.text) if said.kind in ("human", "wrapper_instruction") else {}


def _in_call(event: Event, waiting: "dict[str, Moment]") -> dict[str, str]:
    if not any("paths" in one or "run" in one for one in waiting.values()):
        return {}
    call, home = event.call, paths.checkout_root(event.cwd) or os.path.realpath(event.cwd)

    def locate(path: str) -> tuple[str, str] | None:
        path = os.path.realpath(os.path.expanduser(path))
        root = paths.checkout_root(path) or home
        is_ours = root == home or _place(root) == _place(home)
        return (root, path[len(root) :].lstrip("/")) if is_ours and root in paths.ancestors(path) else None

    if call.command:
        return moments.in_command(waiting, call.command, os.path.realpath(call.cwd), locate)
    return moments.in_files(waiting, call.paths, locate) if call.kind in ("read", "edit") else {}


def _place(root: str) -> str:
    from axctl.briefing.files import place_of

    return place_of(root)
