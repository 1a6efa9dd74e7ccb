"""What queries share: follow-up commands, and finding things by what a user typed."""

import os

from axctl.base import paths
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.briefing import files as briefing
from axctl.store.database import Store
from axctl.store.repositories import known_places

SHORTEST_PREFIX = 4
_MOST_CANDIDATES = 10


def by_prefix(store: Store, table: str, prefix: str, noun: str, *, column: str = "id") -> str:
    """The one id that is, or starts with, what the user gave. `table` and `column` come from code."""
    sql = f"SELECT DISTINCT {column} FROM {table} WHERE {column} >= ?1 AND {column} < ?1 || x'ff' ORDER BY 1 LIMIT ?2"
    found: list[str] = store.column(sql, (prefix, _MOST_CANDIDATES))
    if prefix in found:
        return prefix
    if len(prefix) < SHORTEST_PREFIX:
        raise RefusedError(f"Give at least {SHORTEST_PREFIX} characters of the {noun} id")
    if not found:
        raise NotFoundError(f"No {noun} has an id that starts with {prefix}")
    if len(found) > 1:
        raise AxError(f"{prefix} starts more than one {noun} id: {', '.join(found)}")
    return found[0]


def session_id(store: Store, prefix: str) -> str:
    return by_prefix(store, "session", prefix, "session")


def repository_at(store: Store, directory: str) -> str:
    """The id of the repository or workspace that holds a directory. For one not in the graph, it matches no row."""
    return briefing.place_of(directory, known_places(store))


def repository_here(store: Store, directory: str | None = None) -> str:
    """What `--here` means. Outside git it is refused, unless sessions ran in that very directory."""
    directory = directory or os.getcwd()
    found = repository_at(store, directory)
    if not paths.checkout_root(directory) and not store.value("SELECT 1 FROM repository WHERE id = ?", (found,)):
        raise RefusedError(f"{directory} is not inside a git repository")
    return found


def one_name(text: str, names: list[str], noun: str) -> str:
    """The name that equals the text, else the only one that holds it. `?` lists the choices."""
    if text in names:
        return text
    matches = [name for name in names if text == "?" or text.casefold() in name.casefold()]
    if len(matches) == 1 and text != "?":
        return matches[0]
    choices = ", ".join(matches or names) or "none yet; run `ax ingest`"
    if text == "?":
        raise RefusedError(f"The {noun}s are: {choices}")
    if matches:
        raise AxError(f"{text} matches more than one {noun}: {choices}")
    raise NotFoundError(f"No {noun} matches {text}. The {noun}s are: {choices}")


def project_repositories(store: Store, text: str) -> list[str]:
    """The ids of the repositories that a project's name, part of its name, or a path stands for."""
    if os.sep in text or text in (".", ".."):
        return [repository_at(store, os.path.abspath(os.path.expanduser(text)))]
    name = one_name(text, store.column("SELECT DISTINCT name FROM repository ORDER BY 1"), "project")
    return store.column("SELECT id FROM repository WHERE name = ?", (name,))
