"""After a call that failed in a known way, tell its lesson once."""

import os

from axctl.base import config, paths
from axctl.briefing import notes, triggers
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.notes import Item
    from axctl.hook.event import Answer

_TARGET_FIELDS = ("file_path", "filePath", "path", "skill", "subagent_type")
_READING_TOOLS = ("read", "grep", "glob", "webfetch", "websearch")


def is_attempted(event: Event, lesson: "Item") -> bool:
    given = event.payload.get("tool_input")
    arguments = (
        {key: value for key, value in given.items() if isinstance(value, str)} if isinstance(given, dict) else {}
    )
    target = next(filter(None, map(arguments.get, _TARGET_FIELDS)), None)
    cwd = os.path.realpath(event.cwd)
    return triggers.is_attempted(
        lesson["trigger"], arguments.get("command"), target, cwd, paths.checkout_root(cwd) or cwd
    )


def first_unsent(event: Event, route: str, lessons: "list[Item]") -> "Item | None":
    sent = {item for entry in event.history("delivery") if entry["route"] == route for item in entry["items"]}
    return next((lesson for lesson in lessons if lesson["id"] not in sent), None)


def _output(event: Event) -> str:
    response = event.payload.get("tool_response")
    parts = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    return "\n".join(part for part in (event.text("error"), *parts) if isinstance(part, str))


def _has_failed_so(event: Event, lesson: "Item", output: str) -> bool:
    trigger = lesson["trigger"]
    if "path" in trigger:
        is_missing = event.name == "PostToolUseFailure" or "no such file" in output.lower()
        return is_missing and is_attempted(event, lesson)
    has_form = "words" in trigger or "name" in trigger
    # Error-like text in a file that was read is no failure.
    if not has_form and event.name == "PostToolUse" and event.text("tool_name").lower() in _READING_TOOLS:
        return False
    return (not has_form or is_attempted(event, lesson)) and triggers.shows_error(trigger, output)


def hint(event: Event, lessons: "list[Item]") -> "Answer | None":
    output = _output(event)
    matching = [lesson for lesson in lessons if output and _has_failed_so(event, lesson, output)]
    if not matching or not config.load(event.cwd).retro_inject:
        return None
    given = given_trials(event, matching)
    allowed = [lesson for lesson in matching if not lesson["trial"] or lesson["trial"] in given]
    if not (lesson := first_unsent(event, "failure", allowed)):
        return None
    text = notes.block([lesson])
    event.record("delivery", route="failure", items=[lesson["id"]], characters=len(text))
    return event.context(text)
