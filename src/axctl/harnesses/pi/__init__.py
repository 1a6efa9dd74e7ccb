"""Pi."""

from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.dialect import PluginDialect
from axctl.harnesses.pi.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.pi.wiring import PiWiring

HARNESS = Harness(
    "pi",
    "Pi",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="pi --session",
    opens="pi --",
    dialect=PluginDialect(),
    wiring=PiWiring(),
)
