"""The instruction files that Cursor loads."""

from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.instruction_files import front_matter

INSTRUCTION_FILES = InstructionFiles(
    [("AGENTS.md",), (".cursor/rules/**/*.mdc",), ("CLAUDE.md",), (".cursorrules",)],
    nested=True,
    conditional=lambda path: path.endswith(".mdc") and front_matter(path).get("alwaysApply") != ["true"],
    mistaken=[".cursor/rules/*.md"],
)
