"""`ax hook fire`: read one event, answer it, and never get in the agent's way."""

import json
import os
import sys
import time
from importlib import import_module

from axctl.hook.event import Event

# Each handler is a module here with `handle(event)`, which gives the answer or None.
_HANDLERS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "PreToolUse": "tools",
    "PostToolUse": "tools",
    "PostToolUseFailure": "tools",
    "Stop": "stop",
    "SubagentStop": "stop",
    "SessionEnd": "end",
}
LARGEST_EVENT = 64 * 2**20


def fire(arguments: list[str]) -> None:
    started = time.monotonic()
    try:
        if os.environ.get("AX_HOOKS") == "off":
            return
        payload = json.loads(sys.stdin.buffer.read(LARGEST_EVENT).decode("utf-8-sig", "replace"))
        event = Event(payload, _flag(arguments, "--event"), _flag(arguments, "--harness"), started)
        handler = _HANDLERS.get(event.name)
        if handler and (answer := import_module(f"axctl.hook.{handler}").handle(event)):
            print(json.dumps(answer), flush=True)
    except Exception:
        from axctl.base import error_log

        error_log.record("hooks")


def _flag(arguments: list[str], name: str) -> str | None:
    for argument, following in zip(arguments, [*arguments[1:], None], strict=False):
        if argument.partition("=")[0] == name:
            return argument.partition("=")[2] or following
    return None
