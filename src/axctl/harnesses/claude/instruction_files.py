"""The instruction files that Claude Code loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"), ("CLAUDE.local.md",), (".claude/rules/**/*.md",)],
    lambda: [(paths.claude_home("CLAUDE.md"),)],
    follows_imports=True,
)
