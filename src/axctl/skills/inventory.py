"""The skills and agents that are installed, as the disk has them now."""

import json
from dataclasses import dataclass

from axctl.skills import catalog
from axctl.skills.catalog import Definition
from axctl.skills.taste import known_skills
from axctl.store.database import Store


@dataclass(frozen=True)
class InstalledSkill:
    name: str
    source: str
    scope: str
    agents: list[str]
    fired: int
    status: str
    path: str | None = None
    description: str = ""
    problem: str | None = None
    deleted_at: str | None = None


@dataclass(frozen=True)
class InstalledAgent:
    name: str
    scope: str
    model: str | None
    skills: list[str]
    status: str
    path: str
    description: str
    problem: str | None
    deleted_at: str | None


def _listed(store: Store, table: str, directory: str, include_deleted: bool) -> list[tuple[Definition, str]]:
    rows = catalog.survey(store, catalog.KINDS[table], directory).current().values()
    nearby = (None, catalog.checkout_at(directory))
    shown = sorted((row for row in rows if include_deleted or not row.deleted_at), key=lambda row: (row.name, row.path))
    return [(row, row.status if row.checkout in nearby else "out-of-scope") for row in shown]


def installed_agents(
    store: Store, directory: str, *, scope: str | None = None, include_deleted: bool = False
) -> list[InstalledAgent]:
    return [
        InstalledAgent(
            a.name, a.scope, a.model, json.loads(a.listed), status, a.path, a.description, a.problem, a.deleted_at
        )
        for a, status in _listed(store, "agent", directory, include_deleted)
        if status != "out-of-scope" and scope in (None, a.scope)
    ]


def installed_skills(
    store: Store,
    directory: str,
    *,
    source: str | None = None,
    scope: str | None = None,
    status: str | None = None,
    include_deleted: bool = False,
    all_scopes: bool = False,
) -> list[InstalledSkill]:
    all_scopes = all_scopes or status == "out-of-scope"
    known = known_skills(store, include_tools=all_scopes)
    agents = [agent for agent in installed_agents(store, directory) if agent.status == "live"]
    aliases = dict(store.rows("SELECT bare, name FROM skill_alias"))
    rows = []
    for s, state in _listed(store, "skill", directory, include_deleted):
        loaders = [agent.name for agent in agents if s.name in (aliases.get(name, name) for name in agent.skills)]
        fired = known[s.name].total if s.name in known else 0
        details = (s.path, s.description, s.problem, s.deleted_at)
        rows.append(InstalledSkill(s.name, s.source, s.scope, loaders, fired, state, *details))
    tools = (tool for _, tool in sorted(known.items()) if tool.is_tool)
    rows += [InstalledSkill(tool.name, "built-in", tool.scope, [], tool.total, "out-of-scope") for tool in tools]
    return [
        row
        for row in rows
        if source in (None, row.source) and scope in (None, row.scope) and status in (None, row.status)
        if all_scopes or row.status != "out-of-scope"
    ]
