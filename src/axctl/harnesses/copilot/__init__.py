"""Copilot CLI."""

from axctl.harnesses.copilot.dialect import CopilotDialect
from axctl.harnesses.copilot.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.copilot.wiring import CopilotWiring
from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.tool_names import kinds

HARNESS = Harness(
    "copilot",
    "Copilot CLI",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="copilot --resume",
    opens="copilot -i",
    tools=kinds(poll="read_bash write_bash", read="view", search="rg", edit="create", plan="update_todo"),
    dialect=CopilotDialect(),
    wiring=CopilotWiring(),
)
