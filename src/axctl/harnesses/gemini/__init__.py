"""Gemini CLI."""

from axctl.harnesses.declaration import Harness, reader_in
from axctl.harnesses.gemini.dialect import GeminiDialect
from axctl.harnesses.gemini.instruction_files import INSTRUCTION_FILES
from axctl.harnesses.gemini.wiring import GeminiWiring
from axctl.harnesses.tool_names import kinds

HARNESS = Harness(
    "gemini",
    "Gemini CLI",
    reader_in(__name__),
    instruction_files=INSTRUCTION_FILES,
    resume="gemini --resume",
    opens="gemini --include-directories {folder} -i",
    tools=kinds(
        shell="run_shell_command",
        search="list_directory grep_search search_file_content",
        edit="replace write_file",
        skill="activate_skill",
        spawn="invoke_agent delegate_to_agent",
        plan="write_todos",
    ),
    dialect=GeminiDialect(),
    wiring=GeminiWiring(),
)
