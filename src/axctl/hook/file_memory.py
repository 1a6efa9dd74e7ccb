"""Before an agent edits, reads or searches a file, tell it what earlier sessions learned there."""

import json
import os
import sys
import time

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.hook.event import Event
from axctl.hook.fire import LARGEST_EVENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.hook.event import Answer

_ACTIVITIES = {"edit": "pre-edit", "read": "read", "search": "search"}
_KIND = "file_memory"
_MOST_FILES = 5
_QUIET_MINUTES = 30
# The session under which calls by hand are logged. They are never held back as repeats.
_BY_HAND = "manual"


def handle(event: Event) -> "Answer | None":
    if not (activity := _ACTIVITIES.get(event.call.kind)):
        return None
    text = _recall(event, activity, event.call.paths)["context"]
    return event.context(text) if text else None


def _recall(event: Event, activity: str, files: list[str]) -> "dict[str, Any]":
    from axctl.insights.files.blocks import memory
    from axctl.insights.files.memory import decide

    quiet_since = clock.days_ago(_QUIET_MINUTES / (24 * 60))
    told = {
        entry["file"]
        for entry in (event.history(_KIND) if event.session_id != _BY_HAND else ())
        # A subagent has a context of its own, in which nothing has been said yet.
        if entry["inject"] and entry["ts"] > quiet_since and entry["agent_id"] == event.agent_id
    }
    decision = decide(files[:_MOST_FILES], event.cwd, event.session_id, told)
    outcome = {"activity": activity, "file": decision.file, "inject": bool(decision.memory), "reason": decision.reason}
    event.record(_KIND, **outcome)
    return {**outcome, "context": memory(decision.memory) if decision.memory else None}


def _piped_event() -> "dict[str, Any]":
    piped = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(LARGEST_EVENT)
    try:
        payload = json.loads(piped.decode("utf-8-sig", "replace").strip() or "{}")
    except ValueError as error:
        raise RefusedError(f"Standard input is not a hook event in JSON: {error}") from error
    if not isinstance(payload, dict):
        raise RefusedError("Standard input is not a hook event: it must be a JSON object")
    return payload


def file_context(
    activity: str | None, task: str | None, files: list[str], session_id: str | None
) -> "tuple[dict[str, Any], Answer | None]":
    """The decision and the harness's answer, for the event on standard input as the arguments override it."""
    from axctl.insights.files.task_clues import LONGEST_TASK, task_clues

    started, payload = time.monotonic(), _piped_event()
    payload["session_id"] = session_id or payload.get("session_id") or _BY_HAND
    payload["cwd"] = payload.get("cwd") or os.getcwd()
    event = Event(payload, "PreToolUse", None, started)
    activity = activity or _ACTIVITIES.get(event.call.kind, "pre-edit")
    decision = _recall(event, activity, files or event.call.paths or task_clues((task or "")[:LONGEST_TASK]).paths)
    return decision, event.context(decision["context"]) if decision["context"] else None
