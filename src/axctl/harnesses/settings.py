"""The settings of all harnesses together."""

import os
from collections.abc import Iterator, Sequence

from axctl import harnesses
from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.harnesses.declaration import Harness
from axctl.userfiles.definitions import Root
from axctl.userfiles.hook_entries import HookEntry, HookFile


def wirable() -> list[Harness]:
    """Those that `ax install` has something for."""
    return [one for one in harnesses.every() if one.wiring.skills or one.wiring.hooks_file or one.wiring.server_file]


def chosen(names: Sequence[str] = ()) -> list[Harness]:
    """Those named; with no names, those on this machine."""
    import shutil

    if not names:
        return [one for one in wirable() if os.path.isdir(one.wiring.home()) or shutil.which(one.name)]
    known = {name: one for one in wirable() for name in (one.name, *one.wiring.aliases)}
    if unknown := sorted(set(map(str.lower, names)) - set(known)):
        choices = ", ".join(one.name for one in wirable())
        raise RefusedError(f"Unknown agent {', '.join(unknown)}. The agents are: {choices}")
    return [one for one in wirable() if any(known[name.lower()] is one for name in names)]


def environment() -> dict[str, str]:
    """The variables that are set and that move some harness's files."""
    return {name: value for one in harnesses.every() for name, value in one.wiring.environment().items()}


def _project(checkout: str | None) -> str | None:
    """Sessions that ran in the home directory make it a checkout, whose folders are the user's own."""
    return None if checkout == os.path.realpath(paths.home()) else checkout


def hook_files(checkout: str | None) -> list[HookFile]:
    """New hooks go to the first file of their harness and scope."""
    found = [file for one in harnesses.every() for file in one.wiring.hook_files(one.name, _project(checkout))]
    return sorted(found, key=lambda file: file.scope != "global")


def hook_scripts(checkout: str | None) -> Iterator[HookEntry]:
    """Where hooks are code, each file stands for all of its hooks."""
    for one in harnesses.every():
        for scope, root in {"global": None, **({"project": checkout} if checkout else {})}.items():
            for folder in filter(os.path.isdir, one.wiring.resolved(one.wiring.script_folders, root)):
                for name in sorted(name for name in os.listdir(folder) if name.endswith((".js", ".ts"))):
                    path = os.path.join(folder, name)
                    yield HookEntry(HookFile(one.name, scope, path), "plugin", {"command": path})


def definition_roots(kind: str, checkouts: Sequence[str]) -> list[Root]:
    """Where skills, commands or agents lie: the user's folders, those of plugins, then each checkout's."""
    found: dict[str, Root] = {}
    home, every = os.path.realpath(paths.home()), list(harnesses.every())
    for checkout in (None, *(path for path in checkouts if path != home)):
        roots = [root for one in every for root in one.wiring.definition_roots(one.name, kind, checkout)]
        for root in sorted(roots, key=lambda root: bool(root.plugin)):
            found.setdefault(root.path, root)
    return list(found.values())
