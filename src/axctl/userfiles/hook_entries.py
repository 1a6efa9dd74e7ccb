"""The hooks in the harnesses' settings files, and edits to them."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.base.records import content_id
from axctl.userfiles import files, settings
from axctl.userfiles.settings import Document

_MARKER = lazy_pattern(r"\s# ax:([\w.-]+)\s*\Z")


class HookFile(NamedTuple):
    provider: str
    scope: str
    path: str
    # The events that its harness has, and the `version` that it needs.
    events: tuple[str, ...] = ()
    version: int | None = None

    @property
    def parking(self) -> str:
        return f"{self.path}.ax-parked.json"


@dataclass(frozen=True)
class HookEntry:
    file: HookFile
    event: str
    handler: dict[str, Any]
    # The keys of its matcher group, without `hooks`. Some harnesses have no groups.
    group: dict[str, Any] | None = None
    # Its place in the event's list, and in its group when it shares one.
    position: int | None = None
    place_in_group: int | None = None
    enabled: bool = True

    @property
    def command(self) -> str:
        return str(next(filter(None, map(self.handler.get, ("command", "bash", "prompt", "url"))), ""))

    @property
    def matcher(self) -> str | None:
        return str((self.handler if self.group is None else self.group).get("matcher") or "") or None

    @property
    def marker(self) -> str | None:
        return found[1] if (found := _MARKER.search(self.command)) else None

    @property
    def id(self) -> str:
        return self.marker or content_id(*self.file[:3], self.event, self.matcher or "", self.command)[:8]

    def is_same(self, other: "HookEntry") -> bool:
        return (self.event, self.group, self.handler) == (other.event, other.group, other.handler)


def unmarked(command: str) -> str:
    return _MARKER.sub("", command)


def marked(command: str, marker: str) -> str:
    # On the last line of a here-document, a comment would spoil the terminator.
    return unmarked(command) + ("\n" if "\n" in unmarked(command) else " ") + f"# ax:{marker}"


def _objects(path: str, value: object, where: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise RefusedError(f"{path} was left alone: {where} is not a list of objects")
    return value


def _lists_hooks(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def live(file: HookFile, document: Document) -> Iterator[HookEntry]:
    """The hooks in a file's content. Each `handler` is part of the document."""
    if not isinstance(events := document.get("hooks", {}), dict):
        raise RefusedError(f"{file.path} was left alone: `hooks` is not an object")
    # Other things are kept here too, such as approvals and the names of disabled hooks.
    for event in (name for name in events if name in file.events or _lists_hooks(events[name])):
        for position, item in enumerate(_objects(file.path, events[event], f"hooks.{event}")):
            if "hooks" not in item:
                yield HookEntry(file, event, item, None, position)
                continue
            group = {key: value for key, value in item.items() if key != "hooks"}
            handlers = _objects(file.path, item["hooks"], f"hooks.{event}[{position}].hooks")
            for place, handler in enumerate(handlers):
                yield HookEntry(file, event, handler, group, position, place if len(handlers) > 1 else None)


def _parked(file: HookFile) -> list[HookEntry]:
    import msgspec

    stored = _objects(file.parking, settings.load(file.parking).get("entries", []), "`entries`")
    try:
        return msgspec.convert([item | {"file": file, "enabled": False} for item in stored], list[HookEntry])
    except msgspec.ValidationError as error:
        raise RefusedError(f"{file.parking} was left alone: {error}") from error


def _save_parked(file: HookFile, entries: list[HookEntry]) -> None:
    if not entries:
        os.remove(file.parking)
        return
    # A command can hold a key, so the file is its owner's alone.
    os.close(os.open(file.parking, os.O_CREAT | os.O_WRONLY, 0o600))
    stored = [{key: value for key, value in vars(entry).items() if key not in ("file", "enabled")} for entry in entries]
    files.write_text(file.parking, json.dumps({"entries": stored}, indent=2) + "\n", backup=False)


def entries(file: HookFile) -> list[HookEntry]:
    """The live hooks, then the disabled ones. A move that was cut off leaves a hook in both files; it is live."""
    found = list(live(file, settings.load(file.path)))
    return found + [entry for entry in _parked(file) if not any(map(entry.is_same, found))]


def insert(document: Document, entry: HookEntry) -> None:
    if any(map(entry.is_same, list(live(entry.file, document)))):
        return
    if entry.file.version:
        document.setdefault("version", entry.file.version)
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


def _locate(document: Document, entry: HookEntry) -> HookEntry:
    """The entry as the file has it now; its `handler` is part of the document."""
    if not (found := next(filter(entry.is_same, live(entry.file, document)), None)):
        raise RefusedError(f"{entry.file.path} changed meanwhile, so it was left alone. Try again.")
    return found


def _take(document: Document, entry: HookEntry) -> None:
    found = _locate(document, entry)
    items = document["hooks"][found.event]
    if found.place_in_group is not None:
        del items[found.position]["hooks"][found.place_in_group]
    elif len(items) > 1:
        del items[found.position]
    else:
        del document["hooks"][found.event]


def swap(document: Document, old: HookEntry, new: HookEntry) -> None:
    found = _locate(document, old)
    if new.group != old.group and found.place_in_group is not None:
        # The others in its group keep their matcher.
        _take(document, old)
        insert(document, replace(new, position=None, place_in_group=None))
        return
    for target, before, after in (
        (found.handler, old.handler, new.handler),
        (document["hooks"][found.event][found.position], old.group or {}, new.group or {}),
    ):
        target.update(after)
        for key in before.keys() - after.keys():
            del target[key]


def _drop_parked(entry: HookEntry) -> None:
    parked = _parked(entry.file)
    if len(others := [other for other in parked if not entry.is_same(other)]) < len(parked):
        _save_parked(entry.file, others)


def add(entry: HookEntry) -> None:
    """Put a new or disabled hook in its settings. Like `disable`, it writes the copy before it drops the original."""
    settings.edit(entry.file.path, lambda document: insert(document, entry))
    _drop_parked(entry)


def disable(entry: HookEntry) -> None:
    _save_parked(entry.file, [*(other for other in _parked(entry.file) if not entry.is_same(other)), entry])
    settings.edit(entry.file.path, lambda document: _take(document, entry))


def remove(entry: HookEntry) -> None:
    if entry.enabled:
        settings.edit(entry.file.path, lambda document: _take(document, entry))
    _drop_parked(entry)


def change(old: HookEntry, new: HookEntry) -> None:
    if old.enabled:
        settings.edit(old.file.path, lambda document: swap(document, old, new))
        _drop_parked(old)
    else:
        _save_parked(old.file, [new if old.is_same(entry) else entry for entry in _parked(old.file)])
