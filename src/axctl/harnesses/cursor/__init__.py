"""Cursor."""

from axctl.harnesses.cursor.dialect import CursorDialect
from axctl.harnesses.cursor.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.cursor.wiring import CursorWiring
from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.tool_names import kinds

HARNESS = Harness(
    "cursor",
    "Cursor",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="cursor-agent --resume",
    opens="cursor-agent",
    tools=kinds(
        shell="run_terminal_cmd run_terminal_command_v2",
        read="ReadFile read_file_v2",
        search="""rg list_dir list_dir_v2 grep_search ripgrep_raw_search glob_file_search file_search
            codebase_search""",
        edit="ApplyPatch StrReplace Delete edit_file edit_file_v2 search_replace delete_file",
        spawn="task_v2",
        plan="todo_write create_plan CreatePlan",
    ),
    dialect=CursorDialect(),
    wiring=CursorWiring(),
)
