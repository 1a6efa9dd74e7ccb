"""The instruction files that Copilot CLI loads."""

from axctl.harnesses.copilot.wiring import home
from axctl.harnesses.declaration import InstructionFiles

INSTRUCTION_FILES = InstructionFiles(
    [
        *((name,) for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")),
        (".github/instructions/**/*.instructions.md",),
        (".claude/rules/**/*.md",),
    ],
    lambda: [(home("copilot-instructions.md"),)],
    nested=True,
    conditional=lambda path, front_matter: path.endswith(".instructions.md") or "\npaths:" in front_matter,
)
