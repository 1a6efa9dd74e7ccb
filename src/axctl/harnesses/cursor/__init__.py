"""Cursor."""

from axctl.harnesses.cursor.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.declaration import Harness, reader_in

HARNESS = Harness(
    "cursor", "Cursor", reader_in(__name__), instruction_files=INSTRUCTION_FILES, resume="cursor-agent --resume"
)
