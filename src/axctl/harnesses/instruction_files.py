"""The one answer to which instruction files a harness loads."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence

from axctl import harnesses
from axctl.base.patterns import lazy_pattern

_IMPORT = lazy_pattern(r"(?m)(?:^|[ \t])@([\w./~-]*[\w-])")
_CODE = lazy_pattern(r"(?ms)^```.*?^```|`[^`\n]*`")
_LARGEST_READ = 2**20
_DEEPEST_IMPORT = 5


def text_of(path: str) -> str:
    """Empty for a file that cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_LARGEST_READ)
    except OSError:
        return ""


def _existing(name: str, folder: str) -> list[str]:
    names = sorted(glob.glob(name, root_dir=folder, recursive=True)) if "*" in name else [name]
    return list(filter(os.path.isfile, (os.path.join(folder, one) for one in names)))


def _chosen(choices: Iterable[Sequence[str]], folder: str) -> Iterator[str]:
    for group in choices:
        yield from next(filter(None, (_existing(name, folder) for name in group)), [])


def imports(path: str) -> list[str]:
    """The files that `@path` names in one, outside code."""
    named = _IMPORT.findall(_CODE.sub("", text_of(path)))
    found = (os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name))) for name in named)
    return list(filter(os.path.isfile, found))


def loaded(harness: str, root: str | None) -> list[str]:
    """The real paths of what a session at a checkout's root starts with, the user's own files first."""
    declared = harnesses.harness(harness).instruction_files
    newest = [*_chosen(declared.user(), "/"), *(_chosen(declared.project, root) if root else ())]
    found = dict.fromkeys(map(os.path.realpath, newest))
    for _ in range(_DEEPEST_IMPORT if declared.follows_imports else 0):
        newest = [one for path in newest for one in map(os.path.realpath, imports(path)) if one not in found]
        found |= dict.fromkeys(newest)
    return list(found)


def loaders(root: str | None) -> dict[str, list[str]]:
    """Every loaded file, with the harnesses that load it."""
    found: dict[str, list[str]] = {}
    for name in harnesses.HARNESSES:
        for path in loaded(name, root):
            found.setdefault(path, []).append(name)
    return found
