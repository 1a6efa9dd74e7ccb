"""How well a checkout supports an agent, in four layers."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from axctl.base.branches import shared_directory
from axctl.base.errors import AxError
from axctl.base.git import git
from axctl.harnesses import harness
from axctl.harnesses.settings import hook_files
from axctl.instructions import guidance
from axctl.project.checks import project_commands
from axctl.userfiles.hook_entries import HookFile, entries

_PROGRAMS = {"perception": ("rg", "fd", "fzf"), "representation": ("jq", "bat", "delta")}
_DEBIAN_NAMES = {"fd": "fdfind", "bat": "batcat"}
_ADVICE = {
    "perception": "Install rg and fd, so that an agent finds code in one call.",
    "representation": "Install jq, so that an agent reads only the part of a JSON file that it needs.",
    "verification": "Add test, lint and typecheck scripts, or name them under [verify] in .ax/config.toml.",
    "boundary": "State a branch rule in AGENTS.md, work in worktrees, or add a hook that blocks risky commands.",
}
_BRANCH_RULE = re.compile(r"\b(branch(es)?|worktrees?|main|master)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Capability:
    name: str
    # script, path or history.
    source: str
    detail: str


@dataclass(frozen=True)
class Layer:
    name: str
    # strong, ok or weak.
    status: str
    evidence: list[str]
    advice: str | None


def tools_on_path() -> list[Capability]:
    names = [name for names in _PROGRAMS.values() for name in names]
    places = {name: shutil.which(name) or shutil.which(_DEBIAN_NAMES.get(name, name)) for name in names}
    return [Capability(name, "path", place) for name, place in places.items() if place]


def layers(root: str, tools: Sequence[Capability], guards: int) -> list[Layer]:
    known = {tool.name.split()[0] for tool in tools if tool.source != "script"}
    evidence = {layer: [name for name in names if name in known] for layer, names in _PROGRAMS.items()}
    commands = project_commands(root)
    evidence["verification"] = [
        f"{kind}: {commands[kind][0]}" for kind in ("test", "lint", "typecheck", "build") if commands[kind]
    ]
    evidence["boundary"] = _boundaries(root) + ([f"ax guards: {guards}"] if guards else [])
    return [
        Layer(name, ("weak", "ok", "strong")[min(len(found), 2)], found, None if found else _ADVICE[name])
        for name, found in evidence.items()
    ]


def _boundaries(root: str) -> list[str]:
    rules = [one for one in guidance.instructions(root, root) if one.reason == "git" and _BRANCH_RULE.search(one.text)]
    found = [f"branch rule: {rule.file}:{rule.line}" for rule in rules[:1]]
    if (count := (git(root, "worktree", "list") or "").count("\n")) > 0:
        found.append(f"worktrees: {count}")
    hooks = os.path.join(root, git(root, "config", "core.hooksPath") or os.path.join(shared_directory(root), "hooks"))
    found += [f"git hook: {name}" for name in ("pre-commit", "pre-push") if os.access(f"{hooks}/{name}", os.X_OK)]
    files = sorted(hook_files(root), key=lambda file: file.scope == "global")
    return found + [f"blocking hook: {file.path}" for file in files if _can_block(file)]


def _can_block(file: HookFile) -> bool:
    """ax's own hook blocks nothing until a guard is accepted, so it does not count."""
    dialect = harness(file.provider).dialect
    with suppress(AxError, OSError):
        theirs = [hook for hook in entries(file) if hook.enabled and "hook fire" not in hook.command]
        return any(dialect.common_name(hook.event) == "PreToolUse" for hook in theirs)
    return False
