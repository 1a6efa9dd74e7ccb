"""What ingest precomputes for the hooks: where each repository is, and what its sessions are told.

Start and tool hooks import this module, so it imports little and runs no git.
"""

import json
import os

from axctl.base import paths
from axctl.briefing import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EVERYWHERE = "everywhere"
_PLACES = "places"


def _path(name: str) -> str:
    return paths.data("briefing", f"{name}.json")


def scope_name(place: str) -> str:
    """The name of the briefing of what `place_of` gave."""
    return journal.file_name(place)


def read(scope: str) -> "dict[str, Any]":
    """The briefing of a repository id, or of `EVERYWHERE`."""
    return paths.read_json(_path(scope))


def write(places: dict[str, dict[str, str]], scopes: "dict[str, dict[str, Any]]") -> None:
    folder = paths.data_directory("briefing")
    contents = {**scopes, _PLACES: places}
    for name, content in contents.items():
        if read(name) != content:
            paths.replace_file(_path(name), json.dumps(content).encode())
    for name in os.listdir(folder):
        if name.endswith(".json") and name.removesuffix(".json") not in contents:
            os.remove(os.path.join(folder, name))


def place_of(directory: str, places: "dict[str, Any] | None" = None) -> str:
    """The id of a directory's repository; for one that no ingest has seen, its root path."""
    places = read(_PLACES) if places is None else places
    root = paths.checkout_root(directory)
    path = root or os.path.realpath(directory)
    known = places.get("paths", {}).get(path)
    if root and not known:
        known = next(filter(None, map(places.get("aliases", {}).get, _names_without_git(root))), None)
    if not root and not known:
        known = next(filter(None, map(places.get("folders", {}).get, paths.ancestors(path))), None)
    return str(known or path)


def all_places() -> "dict[str, Any]":
    return read(_PLACES)


def _names_without_git(root: str) -> list[str]:
    """Enough of a new clone's or worktree's identity to match it, read from its own files."""
    from axctl.base.remotes import normalized_remote

    shared = os.path.join(root, ".git")
    try:
        if os.path.isfile(shared):
            own = os.path.join(root, _text(shared).removeprefix("gitdir:").strip())
            common = os.path.join(own, "commondir")
            shared = os.path.join(own, _text(common).strip()) if os.path.exists(common) else own
        origin = _text(os.path.join(shared, "config")).partition('[remote "origin"]')[2].partition("\n[")[0]
    except OSError:
        return []
    urls = [line.partition("=")[2] for line in origin.split("\n") if line.partition("=")[0].strip() == "url"]
    return [*(f"remote:{normalized_remote(url)}" for url in urls), f"directory:{os.path.realpath(shared)}"]


def _text(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
