"""The instruction files that Codex loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("AGENTS.override.md", "AGENTS.md")],
    lambda: [(paths.codex_home("AGENTS.override.md"), paths.codex_home("AGENTS.md"))],
    largest_bytes=32 * 1024,
)
