"""The instruction files that Gemini CLI loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("GEMINI.md",)], lambda: [(paths.home(".gemini", "GEMINI.md"),)], follows_imports=True
)
