"""Codex."""

from axctl.harnesses.codex.dialect import CodexDialect
from axctl.harnesses.codex.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.codex.wiring import CodexWiring
from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.tool_names import kinds

HARNESS = Harness(
    "codex",
    "Codex",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="codex resume",
    opens="codex --",
    tools=kinds(
        shell="exec_command shell_command local_shell container.exec",
        poll="write_stdin wait",
        read="view_image",
        spawn="spawn_agent",
        plan="update_plan",
    ),
    dialect=CodexDialect(),
    wiring=CodexWiring(),
    has_offline_sandbox=True,
)
