"""The instruction files that Copilot CLI loads."""

from axctl.harnesses.copilot.wiring import home
from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.instruction_files import globs_of

INSTRUCTION_FILES = InstructionFiles(
    [
        *((name,) for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")),
        (".github/instructions/**/*.instructions.md",),
        (".claude/rules/**/*.md",),
    ],
    lambda: [(home("copilot-instructions.md"),)],
    nested=True,
    import_ends=".,;!?):",
    import_depth=lambda path: 0 if path.endswith("/GEMINI.md") else 10,
    conditional=lambda path: (path.endswith(".instructions.md") or "/.claude/rules/" in path) and bool(globs_of(path)),
)
