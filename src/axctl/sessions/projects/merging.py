"""Joining two projects on the user's word, and parting them again."""

import os
from dataclasses import dataclass

from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.base.steps import NextStep, step
from axctl.sessions.places import Places
from axctl.store import lookup, repositories
from axctl.store.database import Store

_MERGES = """
    SELECT old_id, name, coalesce(taken ->> '$.row.root_path', name) FROM repository_move WHERE taken NOT NULL"""


@dataclass(frozen=True)
class Merge:
    project: str
    path: str
    into: str
    next: list[NextStep]


def _merge(store: Store, old_id: str, name: str, path: str) -> Merge:
    into = store.value("SELECT name FROM repository WHERE id = ?", (repositories.current_id(store, old_id),))
    return Merge(name, path, into, [step("Undo it", "project unmerge", path)])


def merges(store: Store) -> list[Merge]:
    return [_merge(store, *row) for row in store.rows(f"{_MERGES} ORDER BY name")]


def _one_project(store: Store, text: str) -> str:
    """A path is looked up in the graph's own spelling, because its directory may be gone or on another system."""
    path = text if "\\" in text or text[1:2] == ":" else os.path.abspath(os.path.expanduser(text))
    is_path = "/" in text or "\\" in text or text in (".", "..")
    ids = [Places(store).find(path)[1]] if is_path else lookup.project_repositories(store, text)
    if len(ids) > 1:
        roots = (store.value("SELECT root_path FROM repository WHERE id = ?", (one,)) for one in ids)
        raise AxError(f"More than one project is called {text}. Give its path: {', '.join(map(str, roots))}")
    if not ids[0]:
        raise NotFoundError(f"No session ran in {path}. Run `ax ingest`, or see `ax insights checkouts`.")
    return ids[0]


def merge(store: Store, projects: tuple[str, ...], into: str) -> list[Merge]:
    with store.transaction():
        new, olds = _one_project(store, into), dict.fromkeys(_one_project(store, one) for one in projects)
        if new in olds:
            raise RefusedError(f"{into} cannot be merged into itself; the two may be one project already")
        for old in olds:
            if store.value("SELECT 1 FROM team_membership WHERE repository_id = ? AND is_joined", (old,)):
                raise RefusedError("That project has joined a team. Run `ax team leave` there, or merge the other way.")
            repositories.absorb(store, old, new, is_by_user=True)
        return [_merge(store, *row) for row in store.rows(_MERGES) if row[0] in olds]


def unmerge(store: Store, project: str) -> Merge:
    """Takes the name or the path that the project had."""
    names = (project, os.path.realpath(os.path.expanduser(project)))
    rows = store.rows(_MERGES)
    found = [row for row in rows if row[1] == project] or [row for row in rows if row[2] in names]
    if not found:
        merged = ", ".join(row[1] for row in rows) or "none"
        raise NotFoundError(f"{project} was not merged into another project. Those that were: {merged}")
    if len(found) > 1:
        raise AxError(f"More than one merged project is called {project}: {', '.join(row[2] for row in found)}")
    undone = _merge(store, *found[0])
    repositories.give_back(store, found[0][0])
    return Merge(undone.project, undone.path, undone.into, [])
