"""The one answer to which instruction files a harness loads."""

import os
from collections.abc import Iterable, Iterator, Sequence

from axctl import harnesses
from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.harnesses.declaration import InstructionFiles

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
    names = [name]
    if "*" in name and os.path.isdir(os.path.join(folder, os.path.dirname(name.partition("*")[0]))):
        import glob

        names = sorted(glob.glob(name, root_dir=folder, recursive=True))
    return list(filter(os.path.isfile, (os.path.join(folder, one) for one in names)))


def _chosen(choices: Iterable[Sequence[str]], folder: str) -> Iterator[str]:
    for group in choices:
        yield from next(filter(None, (_existing(name, folder) for name in group)), [])


def imports(path: str) -> list[str]:
    """The files that `@path` names in one, outside code."""
    text = f"\n{text_of(path)}"
    # The start hook comes here, and compiling the patterns would cost it more than all the reading.
    named = _IMPORT.findall(_CODE.sub("", text)) if any(f"{space}@" in text for space in "\n\t ") else []
    found = (os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(name))) for name in named)
    return list(filter(os.path.isfile, found))


def declared(harness: str, root: str | None) -> InstructionFiles:
    own = harnesses.harness(harness).instruction_files
    return own.configured(root or paths.home()) if own.configured else own


def _is_conditional(own: InstructionFiles, path: str) -> bool:
    if not own.conditional:
        return False
    text = text_of(path)
    return own.conditional(path, text.partition("\n---")[0] if text.startswith("---") else "")


def _with_imports(own: InstructionFiles, newest: list[str]) -> list[str]:
    found = dict.fromkeys(map(os.path.realpath, newest))
    for _ in range(_DEEPEST_IMPORT if own.follows_imports else 0):
        newest = [one for path in newest for one in map(os.path.realpath, imports(path)) if one not in found]
        found |= dict.fromkeys(newest)
    return list(found)


def _named(own: InstructionFiles, root: str | None) -> list[str]:
    return [*_chosen(own.user(), "/"), *(_chosen(own.project, root) if root else ())]


def loaded(harness: str, root: str | None) -> list[str]:
    """The real paths of what a session at a checkout's root starts with, the user's own files first."""
    own = declared(harness, root)
    found = _with_imports(own, [path for path in _named(own, root) if not _is_conditional(own, path)])
    return [*found, *filter(os.path.isfile, filter(None, [memory(harness, root)]))]


def memory(harness: str, root: str | None) -> str | None:
    """Where the harness keeps notes of its own on a checkout."""
    locate = harnesses.harness(harness).instruction_files.memory
    return os.path.realpath(locate(root)[0]) if locate and root else None


def on_demand(harness: str, root: str, files: Iterable[str]) -> list[str]:
    """What is loaded only for some work: rules for some paths, and subfolders' own. `files` are the checkout's."""
    own = declared(harness, root)
    groups = [_nested_names(group, root) for group in own.project] if own.nested else []
    names = {name for group in groups for name in group}
    folders = sorted({os.path.dirname(file) for file in files if os.path.basename(file) in names} - {""})
    nested = (path for folder in folders for path in _chosen(groups, os.path.join(root, folder)))
    always = loaded(harness, root)
    return [path for path in _with_imports(own, [*_named(own, root), *nested]) if path not in always]


def _nested_names(group: Sequence[str], root: str) -> list[str]:
    """A fallback that the root does not need is not counted on in its subfolders."""
    names = [name for name in group if "/" not in name]
    used = (at for at, name in enumerate(names) if "override" not in name and _existing(name, root))
    return names[: next(used, len(names)) + 1]


def candidates(root: str) -> list[str]:
    """A checkout's files that some harness would load, if no other file took their place."""
    names = (name for harness in harnesses.HARNESSES for group in declared(harness, root).project for name in group)
    return list(dict.fromkeys(path for name in dict.fromkeys(names) for path in _existing(name, root)))


def first_unread_lines(harness: str, root: str) -> dict[str, int]:
    """For each file that a size limit cuts, the number of the first line that is not loaded whole."""
    own, found = declared(harness, root), {}
    room = own.largest_bytes
    for path in _chosen(own.project, root) if room is not None else ():
        with open(path, "rb") as file:
            kept, rest = file.read(max(room or 0, 0)), file.read(_LARGEST_READ)
        if rest.strip():
            found[os.path.realpath(path)] = kept.count(b"\n") + 1
        room = (room or 0) - len(kept)
    if own.memory:
        path, most_lines = own.memory(root)
        if text_of(path).rstrip().count("\n") >= most_lines:
            found[os.path.realpath(path)] = most_lines + 1
    return found


def loaders(root: str | None) -> dict[str, list[str]]:
    """Every loaded file, with the harnesses that load it."""
    found: dict[str, list[str]] = {}
    for name in harnesses.HARNESSES:
        for path in loaded(name, root):
            found.setdefault(path, []).append(name)
    return found
