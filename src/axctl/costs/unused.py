"""MCP servers, plugins and skills that the settings load today, and that no session of a period called."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from shlex import quote
from typing import Literal, NamedTuple

from axctl.base.added import added_at
from axctl.base.steps import step
from axctl.costs.summary import BYTES_PER_TOKEN
from axctl.harnesses import harness
from axctl.store.database import Store
from axctl.store.scope import SESSION_IN_SCOPE, Scope

_LEAST_SESSIONS = 2
_OWN = re.compile(r"ax($|[-@:])")
# A plugin with one of these works without being called.
_PASSIVE = ("hooks", ".lsp.json", "output-styles")
_CALLABLE = ("skills", "commands", "agents", ".mcp.json")
_PLACES = f"""
    SELECT source, repository_id, root_path, json_group_array(ifnull(started_at, ''))
    FROM session LEFT JOIN repository ON repository.id = repository_id
    WHERE {SESSION_IN_SCOPE} AND is_top_level AND assistant_turns > 0 GROUP BY 1, 2 ORDER BY 1, 2"""
_TOOLS = f"""
    SELECT DISTINCT source, repository_id,
        iif(kind = 'spawn' AND json_valid(input), ifnull(input ->> 'subagent_type', name), name)
    FROM session CROSS JOIN tool_call ON session_id = session.id
    WHERE {SESSION_IN_SCOPE} AND kind IN ('mcp', 'other', 'spawn')"""
_SKILLS_USED = f"""
    SELECT DISTINCT source, repository_id, name FROM session CROSS JOIN skill_use ON session_id = session.id
    WHERE {SESSION_IN_SCOPE}"""
# A skill that a subagent's definition lists is loaded without a call.
_SKILLS = """
    SELECT name, scope, root, path, octet_length(name) + octet_length(description) FROM skill
    WHERE status = 'live' AND kind = 'skill' AND scope != 'plugin'
        AND name NOT IN (SELECT value FROM agent, json_each(agent.listed) WHERE agent.status = 'live') ORDER BY path"""


@dataclass(frozen=True)
class Unused:
    kind: Literal["mcp_server", "plugin", "skill"]
    name: str
    sources: list[str]
    # user, project or local, and the file that turns it on.
    scope: str
    path: str
    # Those that would have loaded it.
    sessions: int
    # In every request. No harness records the size of a server's or a plugin's definitions.
    tokens: int | None
    action: str


class _Place(NamedTuple):
    source: str
    repository_id: str | None
    root: str | None
    # When each session began, as JSON.
    starts: str


class _Loaded(NamedTuple):
    kind: Literal["mcp_server", "plugin", "skill"]
    name: str
    scope: str
    path: str
    action: str
    is_called: bool
    tokens: int | None = None


def _words(name: str) -> str:
    """Harnesses join a server's name to its tools in many ways."""
    return re.sub(r"[\W_]+", " ", name.casefold()).strip() + " "


class _Survey:
    def __init__(self, store: Store, scope: Scope) -> None:
        self._store, self._parameters = store, scope.parameters
        self._skills = store.rows(_SKILLS)

    @cached_property
    def _tools(self) -> list[tuple[str, str | None, str]]:
        return self._store.rows(_TOOLS, self._parameters)

    @cached_property
    def _skills_used(self) -> list[tuple[str, str | None, str]]:
        return self._store.rows(_SKILLS_USED, self._parameters)

    def _calls_server(self, place: _Place, name: str) -> bool:
        called = (_words(tool) for *where, tool in self._tools if tuple(where) == place[:2])
        return any(tool.startswith((_words(name), _words(f"mcp {name}"))) for tool in called)

    def servers(self, place: _Place) -> Iterator[_Loaded]:
        wiring = harness(place.source).wiring
        for one in wiring.mcp_servers(place.root):
            command = wiring.remove_server
            action = f"{command} {quote(one.name)}" if command else f"Remove it from {one.path}"
            yield _Loaded("mcp_server", one.name, one.scope, one.path, action, self._calls_server(place, one.name))

    def plugins(self, place: _Place) -> Iterator[_Loaded]:
        wiring = harness(place.source).wiring
        for one in wiring.plugins(place.root):
            name = one.name.partition("@")[0]
            roots = [root for root in wiring.definition_roots(place.source, "skill", None) if root.plugin == name]
            if name.endswith("-lsp") or any(_is_passive(os.path.dirname(root.path)) for root in roots):
                continue
            own = set(self._store.column("SELECT name FROM skill WHERE instr(name, ? || ':') = 1", (name,)))
            is_called = self._calls_server(place, f"plugin {name}") or any(
                tuple(where) == place[:2] and (used.startswith(f"{name}:") or f"{name}:{used}" in own)
                for *where, used in (*self._skills_used, *self._tools)
            )
            command = wiring.disable_plugin
            action = f"{command} {quote(one.name)}" if command else f"Turn it off in {one.path}"
            yield _Loaded("plugin", one.name, one.scope, one.path, action, is_called)

    def skills(self, place: _Place) -> Iterator[_Loaded]:
        """Only from the folders that this harness reads, which leaves out those that came with it."""
        wiring = harness(place.source).wiring
        folders = {*wiring.skill_folders(), *(wiring.skill_folders(place.root) if place.root else ())}
        for name, scope, root, path, size in self._skills:
            if root in folders:
                is_called = (place.source, place.repository_id, name) in self._skills_used
                action = step("", "skills park", name, scope=scope).command
                yield _Loaded("skill", name, scope, path, action, is_called, size // BYTES_PER_TOKEN)


def _is_passive(folder: str) -> bool:
    def has(names: tuple[str, ...]) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for name in names)

    return has(_PASSIVE) or not has(_CALLABLE)


def unused(store: Store, scope: Scope) -> list[Unused]:
    """What the sessions in scope load. A call in any project or harness that shares the setting counts as use."""
    everywhere = Scope(scope.period)
    survey = _Survey(store, everywhere)
    loaded: dict[tuple[str, ...], list[tuple[_Place, _Loaded]]] = {}
    for place in map(_Place._make, store.rows(_PLACES, everywhere.parameters)):
        for one in (*survey.servers(place), *survey.plugins(place), *survey.skills(place)):
            if not _OWN.match(one.name):
                key = (one.kind, one.name, one.path, one.scope, str(one.scope == "local" and place.root))
                loaded.setdefault(key, []).append((place, one))
    found = []
    for uses in loaded.values():
        places, one = [place for place, _ in uses], uses[0][1]
        is_in_scope = any(scope.has_repository(at.repository_id) and scope.source in (None, at.source) for at in places)
        if not is_in_scope or any(other.is_called for _, other in uses):
            continue
        since = added_at(one.path, None if one.kind == "skill" else one.name) if one.scope == "project" else ""
        sessions = sum(began >= since for place in places for began in json.loads(place.starts))
        if sessions >= _LEAST_SESSIONS:
            sources = sorted({place.source for place in places})
            found.append(Unused(one.kind, one.name, sources, one.scope, one.path, sessions, one.tokens, one.action))
    return sorted(found, key=lambda one: (one.kind, -(one.tokens or 1) * one.sessions, one.name))
