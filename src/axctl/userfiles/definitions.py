"""Folders of skills, slash commands and agents, and what lies there."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern

SKILL_FILE = "SKILL.md"
PARKED = ".ax-parked"
_DEEPEST = 4
_VERSION = lazy_pattern(r"v?(\d{1,9}(?:\.\d{1,9})+)(-)?")


class Root(NamedTuple):
    """A directory that a harness scans."""

    # skill, command or agent.
    kind: str
    source: str
    scope: str
    path: str
    checkout: str | None = None
    plugin: str | None = None
    is_writable: bool = True

    @property
    def key(self) -> str:
        """The same for every version of a plugin."""
        return os.path.dirname(os.path.dirname(self.path)) if self.plugin else self.path

    @property
    def parking(self) -> str:
        """Beside the root, because some harnesses search a root to any depth, hidden folders included."""
        parent, name = os.path.split(self.path)
        return os.path.join(parent, PARKED, name)


class DefinitionPath(NamedTuple):
    """A skill's directory, or the file of a command or agent."""

    root: Root
    relative: str
    is_parked: bool

    @property
    def name(self) -> str:
        stem = self.relative if self.root.kind == "skill" else self.relative.removesuffix(".md")
        name = stem.replace(os.sep, ":") if self.root.kind == "command" else os.path.basename(stem)
        return f"{self.root.plugin}:{name}" if self.root.plugin else name

    @property
    def origin(self) -> str:
        return os.path.join(self.root.path, self.relative)

    @property
    def path(self) -> str:
        return os.path.join(self.root.parking, self.relative) if self.is_parked else self.origin

    @property
    def file(self) -> str:
        path = self.path
        if self.is_parked and os.path.islink(path):
            # A relative link means what it meant where it came from.
            path = os.path.join(os.path.dirname(self.origin), os.readlink(path))
        return os.path.join(path, SKILL_FILE) if self.root.kind == "skill" else path


def _folders(path: str) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(path) if entry.is_dir() and not entry.name.startswith("."))
    except OSError:
        return []


def _recency(path: str) -> tuple[list[int], bool, float]:
    """Versions that are commit hashes can be told apart only by time."""
    version = _VERSION.match(os.path.basename(path))
    numbers = [int(part) for part in version[1].split(".")] if version else []
    return numbers, not (version and version[2]), os.path.getmtime(path)


def plugin_roots(cache: str, kind: str) -> Iterator[Root]:
    """The newest version of each plugin, in a cache laid out as marketplace, plugin and version."""
    for market in _folders(cache):
        for plugin in _folders(market):
            if versions := _folders(plugin):
                path = os.path.join(max(versions, key=_recency), f"{kind}s")
                yield Root(kind, "plugin", "plugin", path, plugin=os.path.basename(plugin), is_writable=False)


def scan(root: Root) -> tuple[list[DefinitionPath], list[OSError]]:
    """A root's live and parked entries, and the reads that failed."""
    entries: list[DefinitionPath] = []
    failures: list[OSError] = []
    visited: set[str] = set()

    def walk(relative: str, is_parked: bool) -> None:
        directory = os.path.join(root.parking if is_parked else root.path, relative)
        try:
            children = sorted(os.scandir(directory), key=lambda child: child.name)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            failures.append(error)
            return
        if (real := os.path.realpath(directory)) in visited:
            return
        visited.add(real)
        for child in children:
            if child.name.startswith(".") or child.name == "node_modules" or not child.name.isprintable():
                continue
            entry = DefinitionPath(root, os.path.join(relative, child.name), is_parked)
            if (root.kind == "skill" or child.name.endswith(".md")) and os.path.isfile(entry.file):
                entries.append(entry)
            elif entry.relative.count(os.sep) < _DEEPEST and os.path.isdir(child.path):
                walk(entry.relative, is_parked)

    walk("", False)
    if root.is_writable:
        walk("", True)
    return entries, failures
