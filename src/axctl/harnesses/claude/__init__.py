"""Claude Code."""

from axctl.harnesses.claude.dialect import ClaudeDialect
from axctl.harnesses.claude.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.claude.wiring import ClaudeWiring
from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.tool_names import kinds

HARNESS = Harness(
    "claude",
    "Claude Code",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="claude --resume",
    opens="claude --",
    tools=kinds(read="NotebookRead", edit="NotebookEdit", plan="TaskCreate TaskUpdate ExitPlanMode exit_plan_mode"),
    has_subagent_stage=True,
    dialect=ClaudeDialect(),
    wiring=ClaudeWiring(),
)
