"""Listing and changing the user's hooks."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any

from axctl import harnesses
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.harnesses import settings
from axctl.skills.catalog import checkout_at
from axctl.skills.hooks.runs import times_fired
from axctl.store.database import Store
from axctl.store.lookup import SHORTEST_PREFIX
from axctl.userfiles import hook_entries
from axctl.userfiles.hook_entries import HookEntry

_FIRES_AX = re.compile(r"\bax(?:ctl)?['\"]? hook fire\b")


@dataclass(frozen=True)
class Hook:
    id: str
    provider: str
    scope: str
    event: str
    matcher: str | None
    command: str
    # In seconds.
    timeout: object
    # ax or you.
    owner: str
    enabled: bool
    file: str
    # Runs seen in transcripts; None when they were not counted.
    fired: int | None = None


@dataclass(frozen=True)
class Hooks:
    rows: list[Hook]
    # Files that could not be read.
    errors: list[str]


@dataclass(frozen=True)
class Changed:
    # added, updated, removed, disabled, enabled or unchanged.
    outcome: str
    hook: Hook


def _hook(entry: HookEntry) -> Hook:
    provider, scope, path, *_ = entry.file
    wiring = harnesses.harness(provider).wiring
    timeout = entry.handler.get(wiring.timeout_key)
    if isinstance(timeout, int) and wiring.timeout_units_per_second > 1:
        timeout /= wiring.timeout_units_per_second
    is_ours = entry.marker or _FIRES_AX.search(entry.command) or os.path.basename(path) == "ax.js"
    details = (entry.matcher, entry.command, timeout, "ax" if is_ours else "you")
    return Hook(entry.id, provider, scope, entry.event, *details, entry.enabled, path)


def _entries(directory: str, provider: str | None, scope: str | None) -> tuple[list[HookEntry], list[str]]:
    checkout, found, errors = checkout_at(directory), [], []
    for file in settings.hook_files(checkout):
        try:
            if provider in (None, file.provider) and scope in (None, file.scope):
                found += hook_entries.entries(file)
        except (AxError, OSError) as error:
            errors.append(str(error))
    scripts = settings.hook_scripts(checkout)
    found += [one for one in scripts if provider in (None, one.file.provider) and scope in (None, one.file.scope)]
    return found, errors


def list_hooks(
    store: Store | None, directory: str, provider: str | None = None, scope: str | None = None, event: str | None = None
) -> Hooks:
    """With no store, runs are not counted."""
    entries, errors = _entries(directory, provider, scope)
    hooks = [_hook(entry) for entry in entries if not event or entry.event.lower() == event.lower()]
    if store:
        hooks = [replace(h, fired=times_fired(store, h.provider, h.event, h.matcher, h.command)) for h in hooks]
    return Hooks(hooks, errors)


def find(directory: str, hook_id: str, provider: str | None = None, scope: str | None = None) -> HookEntry:
    """The one hook that an id or its prefix names, if ax can edit it."""
    entries, errors = _entries(directory, provider, scope)
    matches = [entry for entry in entries if entry.id == hook_id]
    if not matches and len(hook_id) >= SHORTEST_PREFIX:
        matches = [entry for entry in entries if entry.id.startswith(hook_id)]
    if not matches and errors:
        raise RefusedError(f"No hook that could be read has the id {hook_id}. {' '.join(errors)}")
    if not matches:
        raise NotFoundError(f"No hook has the id {hook_id}. `ax hooks config` lists them.")
    if len(matches) > 1:
        places = "".join(f"\n  {entry.id}  {entry.event}  {entry.file.path}" for entry in matches)
        raise RefusedError(f"{hook_id} names more than one hook; --provider or --scope may pick one:{places}")
    if not matches[0].file.events:
        raise RefusedError(f"{matches[0].file.path} is plugin code, which ax does not edit")
    return matches[0]


def _with(entry: HookEntry, command: str | None, matcher: str | None, timeout: int | None) -> HookEntry:
    handler, group = dict(entry.handler), None if entry.group is None else dict(entry.group)
    if command is not None:
        if not hook_entries.unmarked(command).strip() or command.rstrip().endswith("\\"):
            raise RefusedError("--command must be a whole shell command")
        if handler.get("type", "command") != "command":
            raise RefusedError(f"Hook {entry.id} is of type {handler['type']}, so it has no command")
        key = "bash" if "bash" in handler else "command"
        handler[key] = hook_entries.marked(command.strip(), entry.marker) if entry.marker else command.strip()
    if timeout is not None:
        wiring = harnesses.harness(entry.file.provider).wiring
        handler[wiring.timeout_key] = timeout * wiring.timeout_units_per_second
    holder = handler if group is None else group
    if matcher:
        holder["matcher"] = matcher
    elif matcher is not None:
        holder.pop("matcher", None)
    return replace(entry, handler=handler, group=group)


def add(
    directory: str, *, provider: str, scope: str, event: str, command: str, matcher: str | None, timeout: int | None
) -> Changed:
    wiring = harnesses.harness(provider).wiring
    if event not in wiring.events:
        raise RefusedError(f"{provider} has no event {event}. Its events are: {', '.join(wiring.events)}")
    candidates = [file for file in settings.hook_files(checkout_at(directory)) if file[:2] == (provider, scope)]
    if not candidates:
        raise RefusedError(f"{provider} has no {scope} hooks in {directory}")
    handler: dict[str, Any] = {"type": wiring.handler_type} if wiring.handler_type else {}
    entry = _with(
        HookEntry(candidates[0], event, handler, {} if wiring.has_groups else None), command, matcher, timeout
    )
    existing = [other for file in candidates for other in hook_entries.entries(file)]
    for other in existing:
        is_alike = hook_entries.unmarked(other.command) == hook_entries.unmarked(entry.command)
        if is_alike and (other.event, other.matcher) == (event, entry.matcher):
            return edit(other, timeout=timeout) if other.enabled else set_enabled(other, True)
    # An edited hook keeps its id, which the same words would give again.
    marker = os.urandom(4).hex() if any(other.id == entry.id for other in existing) else entry.id
    entry = replace(entry, handler=entry.handler | {"command": hook_entries.marked(entry.command, marker)})
    hook_entries.add(entry)
    return Changed("added", _hook(entry))


def edit(
    entry: HookEntry, command: str | None = None, matcher: str | None = None, timeout: int | None = None
) -> Changed:
    if (new := _with(entry, command, matcher, timeout)) == entry:
        return Changed("unchanged", _hook(entry))
    hook_entries.change(entry, new)
    return Changed("updated", _hook(new))


def remove(entry: HookEntry) -> Changed:
    hook_entries.remove(entry)
    return Changed("removed", _hook(entry))


def set_enabled(entry: HookEntry, enabled: bool) -> Changed:
    if entry.enabled == enabled:
        return Changed("unchanged", _hook(entry))
    (hook_entries.add if enabled else hook_entries.disable)(entry)
    return Changed("enabled" if enabled else "disabled", _hook(replace(entry, enabled=enabled)))
