"""The instruction files that OpenCode loads."""

from axctl.harnesses.claude.wiring import home as claude_home
from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.instruction_files import text_of
from axctl.harnesses.opencode.wiring import home


def _declared(listed: list[str]) -> InstructionFiles:
    return InstructionFiles(
        [("AGENTS.md", "CLAUDE.md"), *((name,) for name in listed)],
        lambda: [(home("AGENTS.md"), claude_home("CLAUDE.md"))],
        nested=True,
        configured=_configured,
    )


def _configured(root: str) -> InstructionFiles:
    """With the files that the setting `instructions` lists. The settings may have comments."""
    import re

    files = (f"{folder}/opencode.{ending}" for folder in (root, home()) for ending in ("json", "jsonc"))
    lists = (
        found for text in map(text_of, files) if text for found in re.findall(r'"instructions"\s*:\s*\[([^]]*)', text)
    )
    return _declared([name for found in lists for name in re.findall(r'"([^"]+)"', found)])


INSTRUCTION_FILES = _declared([])
