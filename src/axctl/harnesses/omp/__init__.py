"""oh-my-pi."""

from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.omp.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.omp.wiring import OmpWiring

HARNESS = Harness(
    "omp",
    "oh-my-pi",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="omp --resume",
    wiring=OmpWiring(),
)
