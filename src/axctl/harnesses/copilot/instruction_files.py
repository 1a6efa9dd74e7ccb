"""The instruction files that Copilot CLI loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("AGENTS.md",), ("CLAUDE.md",), ("GEMINI.md",), (".github/copilot-instructions.md",), (".claude/rules/**/*.md",)],
    lambda: [(paths.home(".copilot", "copilot-instructions.md"),)],
)
