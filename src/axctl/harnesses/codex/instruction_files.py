"""The instruction files that Codex loads."""

from axctl.harnesses.codex.wiring import home
from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.instruction_files import text_of

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_LARGEST_BYTES = 32 * 1024


def _declared(names: tuple[str, ...], largest_bytes: int, *, has_memory: bool = False) -> InstructionFiles:
    return InstructionFiles(
        [names],
        lambda: [list(map(home, _NAMES))],
        largest_bytes=largest_bytes,
        nested=True,
        memory=lambda _: (home("memories", "memory_summary.md"), None, None) if has_memory else None,
        configured=_configured,
    )


def _configured(root: str) -> InstructionFiles:
    settings: dict[str, object] = {}
    for text in map(text_of, (home("config.toml"), f"{root}/.codex/config.toml")):
        # The start hook comes here, and has no time to import a parser for nothing.
        if "project_doc_" in text or "memories" in text:
            import tomllib
            from contextlib import suppress

            with suppress(tomllib.TOMLDecodeError):
                settings |= tomllib.loads(text)
    others, largest = settings.get("project_doc_fallback_filenames"), settings.get("project_doc_max_bytes")
    names = (*_NAMES, *map(str, others if isinstance(others, list) else ()))
    has_memory = isinstance(features := settings.get("features"), dict) and features.get("memories") is True
    return _declared(names, largest if isinstance(largest, int) else _LARGEST_BYTES, has_memory=has_memory)


INSTRUCTION_FILES = _declared(_NAMES, _LARGEST_BYTES)
