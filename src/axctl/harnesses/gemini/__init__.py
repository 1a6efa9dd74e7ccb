"""Gemini CLI."""

from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.gemini.instruction_files import INSTRUCTION_FILES

HARNESS = Harness(
    "gemini", "Gemini CLI", reader_in(__name__), instruction_files=INSTRUCTION_FILES, resume="gemini --resume"
)
