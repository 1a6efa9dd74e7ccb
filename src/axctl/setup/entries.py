"""ax's entries in a harness's settings, as plain data. They are known by their command, never by a comment."""

from typing import Any, TypeVar

from axctl.base.errors import RefusedError
from axctl.harnesses.declaration import Harness
from axctl.harnesses.own_hooks import has_former_matcher, in_settings
from axctl.setup import hook_lines, program
from axctl.userfiles import hook_entries
from axctl.userfiles.hook_entries import HookEntry, HookFile
from axctl.userfiles.settings import Document

T = TypeVar("T")

SERVER_NAME = "ax"


def _child(parent: Document, key: str, kind: type[T], path: str | None) -> T:
    value = parent.setdefault(key, kind())
    if not isinstance(value, kind):
        raise RefusedError(f"{path}: {key} is not {'a list' if kind is list else 'an object'}, so it was left alone")
    return value


def _part(parent: Any, key: str, kind: type[T]) -> T:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, kind) else kind()


def hooks_file(harness: Harness) -> HookFile:
    return harness.wiring.hook_files(harness.name, None)[0]


def add_hooks(harness: Harness, document: Document) -> None:
    """An approval may be tied to a handler's position and content, so ours go last and then stay where they are."""
    wiring, present = harness.wiring, in_settings(harness, document)
    for hook in present:
        hook.handler["command"] = hook_lines.refreshed(hook.command, harness)
    for hook in reversed(present):
        if has_former_matcher(harness, hook) and hook.group:
            wider = hook.group | {"matcher": wiring.own_events[hook.event]}
            hook_entries.swap(document, hook, HookEntry(hook.file, hook.event, hook.handler, wider))
    for event, matcher in wiring.own_events.items():
        if all(hook.event != event for hook in present):
            seconds = wiring.end_timeout_seconds if event == "SessionEnd" else wiring.timeout_seconds
            handler: Document = {"type": wiring.handler_type} if wiring.handler_type else {}
            handler["command"] = hook_lines.line(harness)
            handler[wiring.timeout_key] = seconds * wiring.timeout_units_per_second
            group = ({"matcher": matcher} if matcher else {}) if wiring.has_groups else None
            hook_entries.insert(document, HookEntry(hooks_file(harness), event, handler, group))


def installed_hooks(harness: Harness, document: Document) -> list[HookEntry]:
    return [hook for hook in in_settings(harness, document) if hook_lines.was_installed(hook.command)]


def remove_hooks(harness: Harness, document: Document) -> None:
    for hook in reversed(installed_hooks(harness, document)):
        listed = document["hooks"][hook.event]
        if hook.place_in_group is not None:
            del listed[hook.position]["hooks"][hook.place_in_group]
        if hook.place_in_group is None or not listed[hook.position]["hooks"]:
            del listed[hook.position]


def precede_others(harness: Harness, document: Document) -> bool:
    hooks = installed_hooks(harness, document)
    return any(hook.position != len(document["hooks"][hook.event]) - 1 for hook in hooks)


def own_servers(harness: Harness, document: Document) -> list[str]:
    def words(server: Any) -> list[Any]:
        return _part(server, "command", list) or [_part(server, "command", str), *_part(server, "args", list)]

    servers = _part(document, harness.wiring.servers_key, dict)
    return [name for name, server in servers.items() if program.runs(words(server), "mcp")]


def is_server_name_taken(harness: Harness, document: Document) -> bool:
    return SERVER_NAME in _part(document, harness.wiring.servers_key, dict) and not own_servers(harness, document)


def add_server(harness: Harness, document: Document) -> None:
    """Whatever else the user has set for it stays: other variables, a list of tools."""
    wiring, name = harness.wiring, next(iter(own_servers(harness, document)), SERVER_NAME)
    server = _child(_child(document, wiring.servers_key, dict, wiring.server_file), name, dict, wiring.server_file)
    for key, value in wiring.server_entry(program.command("mcp"), program.environment()).items():
        if isinstance(value, dict):
            _child(server, key, dict, wiring.server_file).update(value)
        elif key in ("command", "args") or key not in server:
            server[key] = value


def remove_server(harness: Harness, document: Document) -> None:
    for name in own_servers(harness, document):
        del document[harness.wiring.servers_key][name]
