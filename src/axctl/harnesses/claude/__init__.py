"""Claude Code."""

from axctl.harnesses.claude.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.declaration import Harness, reader_in

HARNESS = Harness(
    "claude", "Claude Code", reader_in(__name__), instruction_files=INSTRUCTION_FILES, resume="claude --resume"
)
