"""The instruction files that Pi loads."""

from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.pi.wiring import home

_NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")

INSTRUCTION_FILES = InstructionFiles([_NAMES], lambda: [[home(name) for name in _NAMES]], nested=True, above=True)
