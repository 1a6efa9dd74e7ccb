"""The instruction files and agent folders that apply to a checkout."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from axctl import harnesses
from axctl.base import paths
from axctl.base.errors import AxError
from axctl.base.git import git
from axctl.base.redaction import redact
from axctl.base.text import one_line
from axctl.harnesses import instruction_files
from axctl.harnesses.reading.source import walk_files
from axctl.harnesses.settings import wirable
from axctl.userfiles import files

# For a file or folder that several harnesses share.
_ANY = "any"
_SHARED_FOLDER = ".agents"
# The rest of an agent's folder is transcripts, caches and worktrees.
_GUIDING_PARTS = ("settings.json", "config.toml", "hooks.json")
_GUIDING_FOLDERS = ("skills", "agents", "commands", "rules")
_MOST_LINES = 40
_LONGEST_LINE = 240
_REASONS = {
    "verification": re.compile(r"\b(py)?test(s|ing)?\b|\blint|\btype[ -]?check", re.IGNORECASE),
    "database": re.compile(r"\b(schema|migrat)", re.IGNORECASE),
    "git": re.compile(r"\b(commit|branch|worktree)", re.IGNORECASE),
    "rule": re.compile(r"\b(always|never|must)\b", re.IGNORECASE),
}


@dataclass(frozen=True)
class Instruction:
    file: str
    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class GuidanceFile:
    path: str
    # file or directory.
    kind: str
    scope: str
    harness: str
    hash: str
    tracked: bool


def text_of(root: str, name: str) -> str:
    """Empty for a file that is missing or cannot be read as text."""
    with suppress(AxError, OSError):
        return files.read_text(os.path.join(root, name))
    return ""


def instructions(root: str, directory: str) -> list[Instruction]:
    """The lines that matter most in the instruction files from the root down to the directory."""
    folders = [folder for folder in paths.ancestors(os.path.realpath(directory)) if len(folder) >= len(root)]
    found, seen = [], set()
    for path in (path for folder in folders[::-1] for path in sorted(instruction_files.candidates(folder))):
        if os.path.realpath(path) not in seen:
            seen.add(os.path.realpath(path))
            found += _telling_lines(os.path.relpath(path, root), text_of(root, path))
    return found


def _telling_lines(name: str, text: str) -> list[Instruction]:
    """Whole sentences, each after the words that introduce it: a line alone may say the opposite."""
    from axctl.instructions.prose import Document

    found = (
        Instruction(name, one.number, one_line(redact(" ".join([*leads, one.text])), _LONGEST_LINE), reason)
        for one in Document(text).passages
        for leads in [[lead for lead in one.leads[-1:] if lead.rstrip("*_").endswith(":")]]
        if (reason := next((reason for reason, pattern in _REASONS.items() if pattern.search(one.text)), None))
    )
    return list(islice((one for one in found if not one.text.startswith("#")), _MOST_LINES))


def _source(path: str, scope: str, harness: str) -> GuidanceFile:
    is_folder, members = os.path.isdir(path), [path]
    if is_folder:
        members = [*instruction_files.candidates(path), *(os.path.join(path, name) for name in _GUIDING_PARTS)]
        walked = (file for name in _GUIDING_FOLDERS for file in walk_files(os.path.join(path, name)))
        members += [file for file in walked if file.endswith((".md", ".toml", ".rules"))]
    digest = hashlib.sha256()
    for member in filter(os.path.isfile, members):
        with suppress(OSError), open(member, "rb") as file:
            digest.update(file.read(files.LARGEST_FILE))
    folder, name = os.path.split(os.path.realpath(path))
    folder, name = (os.path.join(folder, name), ".") if is_folder else (folder, name)
    is_tracked = bool(git(folder, "--literal-pathspecs", "ls-files", "--", name))
    return GuidanceFile(path, "directory" if is_folder else "file", scope, harness, digest.hexdigest()[:16], is_tracked)


def _owner(path: str, root: str | None) -> str:
    """The harness that the file's name or folder is named after, or else the only one that loads it."""
    named = [name for name in harnesses.HARNESSES if name in os.path.relpath(path, root or paths.home()).lower()]
    owners = named[:1] or instruction_files.loaders(root).get(os.path.realpath(path), [])
    return owners[0] if len(owners) == 1 else _ANY


def _sources(places: dict[str, str], scope: str) -> list[GuidanceFile]:
    return [_source(path, scope, harness) for path, harness in places.items() if os.path.exists(path)]


def local_sources(root: str) -> list[GuidanceFile]:
    own = {path: _owner(path, root) for path in sorted(instruction_files.candidates(root))}
    folders = {os.path.join(root, f".{name}"): name for name in harnesses.HARNESSES}
    return _sources(own | {os.path.join(root, _SHARED_FOLDER): _ANY} | folders, "repository")


def global_sources() -> list[GuidanceFile]:
    own = {path: _owner(path, None) for path in instruction_files.loaders(None)}
    folders = {one.wiring.home(): one.name for one in wirable()}
    return _sources(own | {paths.home(_SHARED_FOLDER): _ANY} | folders, "global")
