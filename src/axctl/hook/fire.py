"""`ax hook fire`: read one event, answer it, and never get in the agent's way."""

import json
import os
import sys
import time

from axctl.hook.event import Event

# Each handler is a module here with `handle(event)`, which gives the answer or None.
_HANDLERS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "PreCompact": "compaction",
    "UserPromptSubmit": "tools",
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
        # A harness that a launcher or a daemon started lacks the variables of the user's shell.
        for name, _, value in (one.partition("=") for one in _values(arguments, "--env")):
            os.environ[name] = os.environ.get(name) or value
        payload = json.loads(sys.stdin.buffer.read(LARGEST_EVENT).decode(errors="replace").removeprefix("\ufeff"))
        event = Event(payload, _flag(arguments, "--event"), _flag(arguments, "--harness"), started)
        handler = _HANDLERS.get(event.name)
        if handler and (answer := __import__(f"axctl.hook.{handler}", fromlist=["handle"]).handle(event)):
            print(json.dumps(answer), flush=True)
            event.note_answered()
    except Exception:
        from axctl.base import error_log

        error_log.record("hooks")


def _values(arguments: list[str], name: str) -> list[str]:
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    return [one.partition("=")[2] or following for one, following in pairs if one.partition("=")[0] == name]


def _flag(arguments: list[str], name: str) -> str | None:
    return next(iter(_values(arguments, name)), None)
