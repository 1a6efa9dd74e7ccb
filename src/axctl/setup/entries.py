"""ax's entries in a harness's settings, as plain data. They are known by their command, never by a comment."""

import shlex
from typing import Any, TypeVar

from axctl.base.errors import RefusedError
from axctl.harnesses.wiring import Harness
from axctl.setup import program
from axctl.userfiles.settings import Document

T = TypeVar("T")

SERVER_NAME = "ax"
_TIMEOUT_SECONDS = 10
# Codex allows an end hook no longer.
_END_TIMEOUT_SECONDS = 3


def _child(parent: Document, key: str, kind: type[T], path: str | None) -> T:
    value = parent.setdefault(key, kind())
    if not isinstance(value, kind):
        raise RefusedError(f"{path}: {key} is not {'a list' if kind is list else 'an object'}, so it was left alone")
    return value


def _part(parent: Any, key: str, kind: type[T]) -> T:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()


def own_hooks(document: Document) -> list[tuple[str, int, int, Document]]:
    """Each of ax's handlers, after its event and the positions of its group and itself."""
    events = _part(document, "hooks", dict)
    return [
        (event, group_index, index, handler)
        for event in events
        for group_index, group in enumerate(_part(events, event, list))
        for index, handler in enumerate(_part(group, "hooks", list))
        if program.runs(_part(handler, "command", str), "hook", "fire")
    ]


def add_hooks(harness: Harness, document: Document) -> None:
    """Codex ties its trust to a handler's position and content, so ours go last and then stay as they are."""
    command, present = shlex.join(program.hook_command(harness.name)), set()
    for event, _, _, handler in own_hooks(document):
        handler["command"] = command
        present.add(event)
    events = _child(document, "hooks", dict, harness.hooks_file)
    for event, matcher in harness.events.items():
        if event not in present:
            timeout = _END_TIMEOUT_SECONDS if event == "SessionEnd" else _TIMEOUT_SECONDS
            group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            _child(events, event, list, harness.hooks_file).append({"matcher": matcher, **group} if matcher else group)


def remove_hooks(document: Document) -> None:
    for event, group_index, index, _ in reversed(own_hooks(document)):
        groups = document["hooks"][event]
        del groups[group_index]["hooks"][index]
        if not groups[group_index]["hooks"]:
            del groups[group_index]


def precede_others(document: Document) -> bool:
    return any(group < len(document["hooks"][event]) - 1 for event, group, _, _ in own_hooks(document))


def own_servers(harness: Harness, document: Document) -> list[str]:
    def words(server: Any) -> list[Any]:
        return _part(server, "command", list) or [_part(server, "command", str), *_part(server, "args", list)]

    servers = _part(document, harness.mcp_key, dict)
    return [name for name, server in servers.items() if program.runs(words(server), "mcp")]


def is_server_name_taken(harness: Harness, document: Document) -> bool:
    return SERVER_NAME in _part(document, harness.mcp_key, dict) and not own_servers(harness, document)


def add_server(harness: Harness, document: Document) -> None:
    name = next(iter(own_servers(harness, document)), SERVER_NAME)
    server = _child(_child(document, harness.mcp_key, dict, harness.mcp_file), name, dict, harness.mcp_file)
    command, is_opencode = program.command("mcp"), harness.name == "opencode"
    if harness.name == "claude":
        server.setdefault("type", "stdio")
    server |= {"type": "local", "command": command} if is_opencode else {"command": command[0], "args": command[1:]}
    if variables := program.environment():
        _child(server, "environment" if is_opencode else "env", dict, harness.mcp_file).update(variables)


def remove_server(harness: Harness, document: Document) -> None:
    for name in own_servers(harness, document):
        del document[harness.mcp_key][name]
