"""The instruction files that Pi loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles

_NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")

INSTRUCTION_FILES = InstructionFiles([_NAMES], lambda: [[paths.pi_home(name) for name in _NAMES]])
