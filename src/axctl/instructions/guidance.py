"""The instruction files and agent folders that apply to a checkout."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.base.git import git
from axctl.base.redaction import redact
from axctl.base.text import one_line
from axctl.harnesses.reading.source import walk_files
from axctl.userfiles import files

_LOCAL = {"AGENTS.md": "any", "CLAUDE.md": "claude", ".agents": "any", ".claude": "claude", ".codex": "codex"}
# The rest of an agent's folder is transcripts, caches and worktrees.
_GUIDING_PARTS = ("CLAUDE.md", "AGENTS.md", "settings.json", "config.toml", "hooks.json")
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
class Source:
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
    for path in (os.path.join(folder, name) for folder in folders[::-1] for name in ("AGENTS.md", "CLAUDE.md")):
        if os.path.realpath(path) not in seen:
            seen.add(os.path.realpath(path))
            found += _telling_lines(os.path.relpath(path, root), text_of(root, path))
    return found


def _telling_lines(name: str, text: str) -> list[Instruction]:
    found: list[Instruction] = []
    for number, line in enumerate(text.split("\n"), 1):
        reason = next((reason for reason, pattern in _REASONS.items() if pattern.search(line)), None)
        if reason and not line.startswith("#"):
            found.append(Instruction(name, number, one_line(redact(line), _LONGEST_LINE), reason))
        if len(found) == _MOST_LINES:
            break
    return found


def _source(path: str, scope: str, harness: str) -> Source:
    is_folder, members = os.path.isdir(path), [path]
    if is_folder:
        members = [os.path.join(path, name) for name in _GUIDING_PARTS]
        walked = (file for name in _GUIDING_FOLDERS for file in walk_files(os.path.join(path, name)))
        members += [file for file in walked if file.endswith((".md", ".toml", ".rules"))]
    digest = hashlib.sha256()
    for member in filter(os.path.isfile, members):
        with suppress(OSError), open(member, "rb") as file:
            digest.update(file.read(files.LARGEST_FILE))
    folder, name = os.path.split(os.path.realpath(path))
    folder, name = (os.path.join(folder, name), ".") if is_folder else (folder, name)
    is_tracked = bool(git(folder, "--literal-pathspecs", "ls-files", "--", name))
    return Source(path, "directory" if is_folder else "file", scope, harness, digest.hexdigest()[:16], is_tracked)


def local_sources(root: str) -> list[Source]:
    places = {os.path.join(root, name): harness for name, harness in _LOCAL.items()}
    return [_source(path, "repository", harness) for path, harness in places.items() if os.path.exists(path)]


def global_sources() -> list[Source]:
    places = {
        paths.codex_home("AGENTS.md"): "codex",
        paths.claude_home("CLAUDE.md"): "claude",
        paths.home(".agents"): "any",
        paths.claude_home(): "claude",
        paths.codex_home(): "codex",
    }
    return [_source(path, "global", harness) for path, harness in places.items() if os.path.exists(path)]
