"""Codex."""

from axctl.harnesses.codex.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.declaration import Harness, reader_in

HARNESS = Harness("codex", "Codex", reader_in(__name__), instruction_files=INSTRUCTION_FILES, resume="codex resume")
