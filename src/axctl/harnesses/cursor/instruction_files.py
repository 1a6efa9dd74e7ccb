"""The instruction files that Cursor loads."""

from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles([("AGENTS.md",), (".cursor/rules/**/*.mdc",), ("CLAUDE.md",)])
