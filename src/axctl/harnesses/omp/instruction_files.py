"""The instruction files that oh-my-pi loads."""

from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles([("AGENTS.md", "CLAUDE.md")])
