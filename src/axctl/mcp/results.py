"""A query's result as an agent gets it: bounded in size, with follow-ups as tool calls."""

import json
from typing import Any

import msgspec

# In bytes. Harnesses cut a result at 10,000 tokens, and JSON full of ids takes a token for every two or three bytes.
LONGEST_RESULT = 22_000
_LONGEST_TEXT = 2_000

# For each command that a tool mirrors: the tool, and the parameter that takes the command's argument.
_TOOLS = {
    "recall": ("recall", "q"),
    "why": ("why", "target"),
    "sessions show": ("session_show", "sessionId"),
    "sessions around": ("sessions_around", "date"),
    "sessions here": ("sessions_here", ""),
    "sessions near": ("sessions_near", "sha"),
    "skills weighted": ("skills_weighted", ""),
    "skills by-role": ("skills_by_role", "role"),
    "skills roles": ("skills_roles", "skill"),
    "roles": ("roles", ""),
    "improve show": ("improve_show", "sigOrId"),
    "improve list": ("improve_list", ""),
    "costs summary": ("costs", ""),
    "costs why": ("costs_why", ""),
    "handoff": ("handoff", "sessionId"),
    "week": ("week", ""),
    "instructions": ("instructions", ""),
    "lessons replay": ("lessons_replay", "id"),
}
_SAME_NAMES = "limit days project status form sources expand turn from to month source by session tokens check".split()
_FLAGS = {"history": "history", "all": "expandAll", "by-role": "byRole", "window": "windowDays", "since": "sinceDays"}
_FLAGS |= {name: name for name in _SAME_NAMES}


def as_tool_call(step: dict[str, Any]) -> dict[str, Any]:
    """A follow-up that no tool mirrors stays a shell command."""
    shell = {"description": step["description"], "command": step["command"]}
    options = {name: value for name, value in step["options"].items() if name != "scope"}
    if step["action"] not in _TOOLS or not options.keys() <= _FLAGS.keys():
        return shell
    tool, parameter = _TOOLS[step["action"]]
    arguments = {_FLAGS[name]: value for name, value in options.items()}
    if step["arguments"]:
        arguments[parameter] = " ".join(step["arguments"])
    return {"description": step["description"], "tool": tool, "arguments": arguments}


def document(result: object) -> dict[str, Any]:
    found: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(result))
    if isinstance(found.get("next"), list):
        found["next"] = [as_tool_call(step) for step in found["next"]]
    return found


def _cut(value: Any, most_items: int) -> Any:
    if isinstance(value, dict):
        return {
            key: inner if key == "next" and isinstance(inner, list) else _cut(inner, most_items)
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [_cut(item, most_items) for item in value[:most_items]]
    return f"{value[:_LONGEST_TEXT]}…" if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


def fitted(whole: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The document and its text. Lists lose their ends until it fits, so it stays valid JSON."""
    shown, most_items = whole, 256
    while (
        len((text := json.dumps(shown, ensure_ascii=False, separators=(",", ":"))).encode()) > LONGEST_RESULT
        and most_items
    ):
        most_items = most_items * 3 // 4
        shown = _cut(whole, most_items) | {"truncated": True}
    return shown, text
