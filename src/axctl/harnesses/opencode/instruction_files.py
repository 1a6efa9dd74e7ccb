"""The instruction files that OpenCode loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("AGENTS.md", "CLAUDE.md")], lambda: [(paths.config_home("opencode", "AGENTS.md"), paths.claude_home("CLAUDE.md"))]
)
