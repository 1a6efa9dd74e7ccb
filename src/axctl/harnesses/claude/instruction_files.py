"""The instruction files that Claude Code loads."""

import os
import re

from axctl.base import paths
from axctl.harnesses.claude.wiring import home
from axctl.harnesses.declaration import InstructionFiles

_MEMORY_LINES = 200


def _memory(root: str) -> tuple[str, int]:
    """A worktree shares the memory of its main checkout."""
    main = root.partition("/.claude/worktrees/")[0]
    settings = (os.path.join(root, ".claude", "settings.local.json"), home("settings.json"))
    moved = next(filter(None, (paths.read_json(path).get("autoMemoryDirectory") for path in settings)), None)
    folder = moved if isinstance(moved, str) else home("projects", re.sub(r"[^A-Za-z0-9]", "-", main), "memory")
    return os.path.join(os.path.expanduser(folder), "MEMORY.md"), _MEMORY_LINES


def _is_for_some_paths(path: str, front_matter: str) -> bool:
    return "/.claude/rules/" in path and "\npaths:" in front_matter


INSTRUCTION_FILES = InstructionFiles(
    [
        ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
        (".claude/CLAUDE.md",),
        ("CLAUDE.local.md",),
        (".claude/rules/**/*.md",),
    ],
    lambda: [(home("CLAUDE.md"),), (home("rules", "**", "*.md"),)],
    follows_imports=True,
    nested=True,
    conditional=_is_for_some_paths,
    memory=_memory,
)
