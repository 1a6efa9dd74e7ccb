"""Tool events: a guard before a known-bad call, and a hint after a known failure."""

import os
from importlib import import_module

from axctl.base import config, paths
from axctl.briefing import notes, triggers
from axctl.briefing.served import Served
from axctl.hook.event import Event
from axctl.hook.trials import given_trials

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.briefing.notes import Item
    from axctl.hook.event import Answer

_TARGET_FIELDS = ("file_path", "filePath", "path", "skill", "subagent_type")
_READING_TOOLS = ("read", "grep", "glob", "webfetch", "websearch")
_WRITING_TOOLS = ("write", "edit", "multiedit", "apply_patch", "notebookedit")


def handle(event: Event) -> "Answer | None":
    if not event.cwd:
        return None
    is_writing = event.text("tool_name").lower() in _WRITING_TOOLS
    lessons = [] if is_writing else Served(event.cwd, event.harness).lessons
    if event.name != "PreToolUse":
        return _hint(event, lessons)
    return _guard(event, lessons) or _file_memory(event)


def _file_memory(event: Event) -> "Answer | None":
    if not config.load(event.cwd).hooks_file_memory:
        return None
    answer: Answer | None = import_module("axctl.hook.file_memory").handle(event)
    return answer


def _is_attempted(event: Event, lesson: "Item") -> bool:
    given = event.payload.get("tool_input")
    arguments = (
        {key: value for key, value in given.items() if isinstance(value, str)} if isinstance(given, dict) else {}
    )
    target = next(filter(None, map(arguments.get, _TARGET_FIELDS)), None)
    cwd = os.path.realpath(event.cwd)
    return triggers.is_attempted(
        lesson["trigger"], arguments.get("command"), target, cwd, paths.checkout_root(cwd) or cwd
    )


def _first_unsent(event: Event, route: str, lessons: "list[Item]") -> "Item | None":
    sent = {item for entry in event.history("delivery") if entry["route"] == route for item in entry["items"]}
    return next((lesson for lesson in lessons if lesson["id"] not in sent), None)


def _guard(event: Event, lessons: "list[Item]") -> "Answer | None":
    matching = [lesson for lesson in lessons if lesson["guard"] and _is_attempted(event, lesson)]
    if not matching or not (lesson := _first_unsent(event, "guard", matching)):
        return None
    reason = f"ax guard: {lesson['line']} If you do mean this call, repeat it and it will run."
    event.record("delivery", route="guard", items=[lesson["id"]], characters=len(reason))
    decision = {"hookEventName": event.name, "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": decision}


def _output(event: Event) -> str:
    response = event.payload.get("tool_response")
    parts = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    return "\n".join(part for part in (event.text("error"), *parts) if isinstance(part, str))


def _has_failed_so(event: Event, lesson: "Item", output: str) -> bool:
    trigger = lesson["trigger"]
    if "path" in trigger:
        is_missing = event.name == "PostToolUseFailure" or "no such file" in output.lower()
        return is_missing and _is_attempted(event, lesson)
    has_form = "words" in trigger or "name" in trigger
    # Error-like text in a file that was read is no failure.
    if not has_form and event.name == "PostToolUse" and event.text("tool_name").lower() in _READING_TOOLS:
        return False
    return (not has_form or _is_attempted(event, lesson)) and triggers.shows_error(trigger, output)


def _hint(event: Event, lessons: "list[Item]") -> "Answer | None":
    output = _output(event)
    matching = [lesson for lesson in lessons if output and _has_failed_so(event, lesson, output)]
    if not matching or not config.load(event.cwd).retro_inject:
        return None
    given = given_trials(event, matching)
    allowed = [lesson for lesson in matching if not lesson["trial"] or lesson["trial"] in given]
    if not (lesson := _first_unsent(event, "failure", allowed)):
        return None
    text = notes.block([lesson])
    event.record("delivery", route="failure", items=[lesson["id"]], characters=len(text))
    return event.context(text)
