"""Copilot CLI."""

from axctl.harnesses.copilot.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.declaration import Harness, reader_in

HARNESS = Harness(
    "copilot", "Copilot CLI", reader_in(__name__), instruction_files=INSTRUCTION_FILES, resume="copilot --resume"
)
