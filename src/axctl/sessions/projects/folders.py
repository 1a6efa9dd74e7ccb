"""What a path alone says about a folder."""

import os
import re
from functools import cache
from typing import NamedTuple

from axctl.base import paths
from axctl.base.home_paths import homes_of
from axctl.base.patterns import lazy_pattern

# A reader that joined a Windows path to its directory has left two drives, of which the last counts.
_ON_DRIVE = lazy_pattern(r"(?:.*[/\\])?([A-Za-z]):(?:[/\\](.*))?")
_MOUNTED = lazy_pattern(r"/(?:mnt/|cygdrive/)?([a-z])/(.*)")
_IN_WSL = lazy_pattern(r"\\\\wsl(?:\$|\.localhost)\\[^\\]+(\\.*)")
_WORKTREES = lazy_pattern(r"(.+?)(?:/\.(?:claude/)?worktrees|/\.conductor|(?<!/)[._-]worktrees)/(?=[^/])")
_FOR_ANYTHING = lazy_pattern(
    r"(?i)code|coding|desktop|dev|developer|development|documents|downloads|git|github|home|mnt|opt|projects?|repos?"
    r"|repositories|sources?|src|srv|te?mp|users|work|workspaces?"
)
_TEMPORARY = ("/private/tmp", "/var/tmp")


def spelled(path: str) -> str:
    """One spelling for a Windows path: where WSL mounts it, else with a capital drive and forward slashes."""
    if match := _IN_WSL.fullmatch(path):
        return match[1].replace("\\", "/")
    if match := (":" in path and _ON_DRIVE.fullmatch(path)) or _unmounted(path):
        mount = f"/mnt/{match[1].lower()}"
        drive = mount if os.path.isdir(mount) else f"{match[1].upper()}:"
        return os.path.normpath(f"{drive}/" + (match[2] or "").replace("\\", "/"))
    return path


def _unmounted(path: str) -> re.Match[str] | None:
    match = _MOUNTED.fullmatch(path)
    return match if match and not os.path.isdir(path[: match.start(2)]) else None


def is_on_drive(path: str) -> bool:
    return path[1:3] in (":", ":/")


def is_rooted(path: str) -> bool:
    return os.path.isabs(path) or bool(_ON_DRIVE.fullmatch(path))


@cache
def _with_those_above(home: str) -> list[str]:
    return paths.ancestors(os.path.realpath(home))


def is_home_or_above(directory: str) -> bool:
    return directory in _with_those_above(paths.home()) or directory in homes_of(directory) or len(directory) < 3


def is_general(directory: str) -> bool:
    """Whether a folder holds unrelated things, as a home and `~/code` do."""
    above, name = os.path.split(directory)
    if is_home_or_above(directory) or directory in _TEMPORARY:
        return True
    return bool(_FOR_ANYTHING.fullmatch(name)) and is_general(above)


class Worktree(NamedTuple):
    root: str
    main: str


def worktree_around(path: str, branch: str | None = None) -> Worktree | None:
    """For a path in `shop/.worktrees`, `shop.worktrees` or the like. A worktree named for its branch may lie deeper."""
    match = ("worktrees" in path or ".conductor" in path) and _WORKTREES.match(path)
    if not match or is_home_or_above(match[1]):
        return None
    rest = path[match.end() :]
    name = branch if branch and f"{rest}/".startswith(f"{branch}/") else rest.partition("/")[0]
    return Worktree(match[0] + name, match[1])
