"""The hooks in the harnesses' settings files, and edits to them."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.base.records import content_id
from axctl.userfiles import files, settings
from axctl.userfiles.settings import Document

_SHARED_EVENTS = (
    "PreToolUse PostToolUse PermissionRequest UserPromptSubmit SessionStart SessionEnd Stop SubagentStart SubagentStop "
    "PreCompact PostCompact"
)
EVENTS = {
    "claude": (
        f"{_SHARED_EVENTS} PostToolUseFailure PostToolBatch PermissionDenied UserPromptExpansion Notification Setup "
        "StopFailure TeammateIdle TaskCreated TaskCompleted ConfigChange CwdChanged FileChanged InstructionsLoaded "
        "WorktreeCreate WorktreeRemove Elicitation ElicitationResult"
    ).split(),
    "codex": _SHARED_EVENTS.split(),
    "cursor": (
        "sessionStart sessionEnd preToolUse postToolUse postToolUseFailure subagentStart subagentStop "
        "beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit "
        "beforeSubmitPrompt preCompact stop afterAgentResponse afterAgentThought beforeTabFileRead afterTabFileEdit"
    ).split(),
}
_MARKER = lazy_pattern(r"\s# ax:([\w.-]+)\s*\Z")


class HookFile(NamedTuple):
    provider: str
    scope: str
    path: str

    @property
    def parking(self) -> str:
        return f"{self.path}.ax-parked.json"


@dataclass(frozen=True)
class Entry:
    file: HookFile
    event: str
    handler: dict[str, Any]
    # The keys of its matcher group, without `hooks`. Cursor has no groups.
    group: dict[str, Any] | None = None
    # Its place in the event's list, and in its group when it shares one.
    position: int | None = None
    place_in_group: int | None = None
    enabled: bool = True

    @property
    def command(self) -> str:
        return str(self.handler.get("command") or self.handler.get("prompt") or self.handler.get("url") or "")

    @property
    def matcher(self) -> str | None:
        return str((self.handler if self.group is None else self.group).get("matcher") or "") or None

    @property
    def marker(self) -> str | None:
        return found[1] if (found := _MARKER.search(self.command)) else None

    @property
    def id(self) -> str:
        return self.marker or content_id(*self.file, self.event, self.matcher or "", self.command)[:8]

    def is_same(self, other: "Entry") -> bool:
        return (self.event, self.group, self.handler) == (other.event, other.group, other.handler)


def unmarked(command: str) -> str:
    return _MARKER.sub("", command)


def marked(command: str, marker: str) -> str:
    # On the last line of a here-document, a comment would spoil the terminator.
    return unmarked(command) + ("\n" if "\n" in unmarked(command) else " ") + f"# ax:{marker}"


def hook_files(checkout: str | None) -> list[HookFile]:
    """New hooks go to the first file of their provider and scope."""
    found = [
        HookFile("claude", "global", paths.claude_home("settings.json")),
        HookFile("codex", "global", paths.codex_home("hooks.json")),
        HookFile("codex", "global", paths.codex_home("config.toml")),
        HookFile("cursor", "global", paths.home(".cursor", "hooks.json")),
    ]
    if checkout and checkout != os.path.realpath(paths.home()):
        found += [
            HookFile("claude", "project", f"{checkout}/.claude/settings.json"),
            HookFile("claude", "local", f"{checkout}/.claude/settings.local.json"),
            HookFile("codex", "project", f"{checkout}/.codex/hooks.json"),
            HookFile("cursor", "project", f"{checkout}/.cursor/hooks.json"),
        ]
    return found


def plugins(checkout: str | None) -> Iterator[Entry]:
    """OpenCode's hooks are code, so each plugin file stands for all of its hooks."""
    homes = {"global": paths.config_home("opencode")} | ({"project": f"{checkout}/.opencode"} if checkout else {})
    for scope, home in homes.items():
        for folder in filter(os.path.isdir, (f"{home}/plugin", f"{home}/plugins")):
            for path in (f"{folder}/{name}" for name in sorted(os.listdir(folder)) if name.endswith((".js", ".ts"))):
                yield Entry(HookFile("opencode", scope, path), "plugin", {"command": path})


def _objects(path: str, value: object, where: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise RefusedError(f"{path} was left alone: {where} is not a list of objects")
    return value


def _entries(file: HookFile, document: Document) -> Iterator[Entry]:
    if not isinstance(events := document.get("hooks", {}), dict):
        raise RefusedError(f"{file.path} was left alone: `hooks` is not an object")
    # Codex keeps its record of trusted hooks under `state`.
    for event in (name for name in events if name in EVENTS[file.provider] or isinstance(events[name], list)):
        for position, item in enumerate(_objects(file.path, events[event], f"hooks.{event}")):
            if "hooks" not in item:
                yield Entry(file, event, item, None, position)
                continue
            group = {key: value for key, value in item.items() if key != "hooks"}
            handlers = _objects(file.path, item["hooks"], f"hooks.{event}[{position}].hooks")
            for place, handler in enumerate(handlers):
                yield Entry(file, event, handler, group, position, place if len(handlers) > 1 else None)


def _parked(file: HookFile) -> list[Entry]:
    import msgspec

    stored = _objects(file.parking, settings.load(file.parking).get("entries", []), "`entries`")
    try:
        return msgspec.convert([item | {"file": file, "enabled": False} for item in stored], list[Entry])
    except msgspec.ValidationError as error:
        raise RefusedError(f"{file.parking} was left alone: {error}") from error


def _save_parked(file: HookFile, entries: list[Entry]) -> None:
    if not entries:
        os.remove(file.parking)
        return
    # A command can hold a key, so the file is its owner's alone.
    os.close(os.open(file.parking, os.O_CREAT | os.O_WRONLY, 0o600))
    stored = [{key: value for key, value in vars(entry).items() if key not in ("file", "enabled")} for entry in entries]
    files.write_text(file.parking, json.dumps({"entries": stored}, indent=2) + "\n", backup=False)


def entries(file: HookFile) -> list[Entry]:
    """The live hooks, then the disabled ones. A move that was cut off leaves a hook in both files; it is live."""
    live = list(_entries(file, settings.load(file.path)))
    return live + [entry for entry in _parked(file) if not any(map(entry.is_same, live))]


def _insert(document: Document, entry: Entry) -> None:
    if any(map(entry.is_same, list(_entries(entry.file, document)))):
        return
    if entry.file.provider == "cursor":
        document.setdefault("version", 1)
    items = document.setdefault("hooks", {}).setdefault(entry.event, [])
    position = len(items) if entry.position is None else entry.position
    former: dict[str, Any] = next(iter(items[position:]), {})
    if entry.group is None:
        items.insert(position, entry.handler)
    elif (
        entry.place_in_group is not None and former == entry.group | {"hooks": former.get("hooks")} and former["hooks"]
    ):
        former["hooks"].insert(entry.place_in_group, entry.handler)
    else:
        items.insert(position, entry.group | {"hooks": [entry.handler]})


def _locate(document: Document, entry: Entry) -> Entry:
    """The entry as the file has it now; its `handler` is part of the document."""
    if not (found := next(filter(entry.is_same, _entries(entry.file, document)), None)):
        raise RefusedError(f"{entry.file.path} changed meanwhile, so it was left alone. Try again.")
    return found


def _take(document: Document, entry: Entry) -> None:
    found = _locate(document, entry)
    items = document["hooks"][found.event]
    if found.place_in_group is not None:
        del items[found.position]["hooks"][found.place_in_group]
    elif len(items) > 1:
        del items[found.position]
    else:
        del document["hooks"][found.event]


def _swap(document: Document, old: Entry, new: Entry) -> None:
    found = _locate(document, old)
    if new.group != old.group and found.place_in_group is not None:
        # The others in its group keep their matcher.
        _take(document, old)
        _insert(document, replace(new, position=None, place_in_group=None))
        return
    for target, before, after in (
        (found.handler, old.handler, new.handler),
        (document["hooks"][found.event][found.position], old.group or {}, new.group or {}),
    ):
        target.update(after)
        for key in before.keys() - after.keys():
            del target[key]


def _drop_parked(entry: Entry) -> None:
    parked = _parked(entry.file)
    if len(others := [other for other in parked if not entry.is_same(other)]) < len(parked):
        _save_parked(entry.file, others)


def add(entry: Entry) -> None:
    """Put a new or disabled hook in its settings. Like `disable`, it writes the copy before it drops the original."""
    settings.edit(entry.file.path, lambda document: _insert(document, entry))
    _drop_parked(entry)


def disable(entry: Entry) -> None:
    _save_parked(entry.file, [*(other for other in _parked(entry.file) if not entry.is_same(other)), entry])
    settings.edit(entry.file.path, lambda document: _take(document, entry))


def remove(entry: Entry) -> None:
    if entry.enabled:
        settings.edit(entry.file.path, lambda document: _take(document, entry))
    _drop_parked(entry)


def change(old: Entry, new: Entry) -> None:
    if old.enabled:
        settings.edit(old.file.path, lambda document: _swap(document, old, new))
        _drop_parked(old)
    else:
        _save_parked(old.file, [new if old.is_same(entry) else entry for entry in _parked(old.file)])
