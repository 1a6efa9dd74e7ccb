"""The instruction files that Gemini CLI loads."""

from axctl.base import paths
from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.gemini.wiring import home
from axctl.harnesses.instruction_files import text_of


def _memory(root: str) -> tuple[str, None, None] | None:
    names = paths.read_json(home("projects.json")).get("projects")
    name = names.get(root) if isinstance(names, dict) else None
    return (home("tmp", name, "memory", "MEMORY.md"), None, None) if isinstance(name, str) else None


def _declared(names: list[str]) -> InstructionFiles:
    return InstructionFiles(
        [(name,) for name in names],
        lambda: [(home(name),) for name in names],
        import_depth=lambda _: 5,
        memory=_memory,
        nested=True,
        configured=_configured,
    )


def _configured(root: str) -> InstructionFiles:
    """By `context.fileName`, which older versions call `contextFileName`. The settings may have comments."""
    for text in map(text_of, (f"{root}/.gemini/settings.json", home("settings.json"))):
        if "ileName" in text:
            import re

            setting = re.search(r'(?m)^(?![ \t]*//).*?"(?:contextF|f)ileName"\s*:\s*(\[[^]]*\]|"[^"]*")', text)
            if setting and (names := re.findall(r'"([^"]+)"', setting[1])):
                return _declared(names)
    return INSTRUCTION_FILES


INSTRUCTION_FILES = _declared(["GEMINI.md"])
