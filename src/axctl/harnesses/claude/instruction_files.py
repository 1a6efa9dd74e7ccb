"""The instruction files that Claude Code loads."""

import os

from axctl.base import paths
from axctl.harnesses.claude.wiring import home
from axctl.harnesses.declaration import InstructionFiles
from axctl.harnesses.instruction_files import globs_of, main_checkout

_OWN = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_MEMORY_LINES, _MEMORY_CHARACTERS = 200, 25_000


def _settings(root: str) -> list[dict[str, object]]:
    """The strongest first."""
    own = (os.path.join(root, ".claude", name) for name in ("settings.local.json", "settings.json"))
    return [paths.read_json(path) for path in (*own, home("settings.json"))]


def _memory(root: str) -> tuple[str, int, int] | None:
    local, shared, users = _settings(root)
    is_switched_off = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") in ("1", "true")
    if is_switched_off or (users | shared | local).get("autoMemoryEnabled") is False:
        return None
    moved = (users | local).get("autoMemoryDirectory")
    dashed = "".join(one if one.isascii() and one.isalnum() else "-" for one in main_checkout(root))
    folder = moved if isinstance(moved, str) else home("projects", dashed, "memory")
    return os.path.join(os.path.expanduser(folder), "MEMORY.md"), _MEMORY_LINES, _MEMORY_CHARACTERS


def _matches(path: str, globs: list[str]) -> bool:
    from axctl.checks.globs import expanded, leads

    return any(leads([*one.split("/"), ""], [*path.split("/"), ""]) for glob in globs for one in expanded(glob))


def _declared(fallback: tuple[str, ...], excludes: list[str]) -> InstructionFiles:
    return InstructionFiles(
        [(*_OWN[:2], *fallback), _OWN[1:2], _OWN[2:], (".claude/rules/**/*.md",)],
        lambda: [(home("CLAUDE.md"),), (home("rules", "**", "*.md"),)],
        import_depth=lambda _: 4,
        # Some versions take a colon for part of the name, so an import before one is not counted on.
        import_ends=".,;!?)",
        nested=True,
        above=True,
        strips_comments=True,
        conditional=lambda path: "/rules/" in path and bool(globs_of(path, "paths")),
        excluded=(lambda path: _matches(path, excludes)) if excludes else None,
        memory=_memory,
        configured=_configured,
    )


def _configured(folder: str) -> InstructionFiles:
    """A file of its own, here or in any folder above, switches `AGENTS.md` off. The user's own does not."""
    lists = (one.get("claudeMdExcludes") for one in _settings(paths.checkout_root(folder) or folder))
    excludes = [str(glob) for globs in lists if isinstance(globs, list) for glob in globs]
    own = (os.path.join(place, name) for place in paths.ancestors(folder) for name in _OWN)
    users = (home("CLAUDE.md"), paths.home(".claude", "CLAUDE.md"))
    has_own = any(os.path.isfile(path) and os.path.realpath(path) not in map(os.path.realpath, users) for path in own)
    return _declared(() if has_own else ("AGENTS.md",), excludes)


INSTRUCTION_FILES = _declared(("AGENTS.md",), [])
