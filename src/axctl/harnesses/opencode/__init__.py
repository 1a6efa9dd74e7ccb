"""OpenCode."""

from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.dialect import PluginDialect
from axctl.harnesses.opencode.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.opencode.wiring import OpenCodeWiring

HARNESS = Harness(
    "opencode",
    "OpenCode",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="opencode --session",
    opens="opencode --prompt",
    dialect=PluginDialect(),
    wiring=OpenCodeWiring(),
)
