"""The instruction files that Cursor loads."""

from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [("AGENTS.md",), (".cursor/rules/**/*.mdc",), ("CLAUDE.md",), (".cursorrules",)],
    nested=True,
    conditional=lambda path, front_matter: path.endswith(".mdc") and "alwaysApply: true" not in front_matter,
)
