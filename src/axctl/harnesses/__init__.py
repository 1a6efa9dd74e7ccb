"""One module per harness. Each has a `SOURCE`, and is imported only when it is needed."""

from importlib import import_module

from axctl.harnesses.reading.source import Source, Unit, file_unit

HARNESSES = ("claude", "codex", "pi", "omp", "opencode", "cursor", "gemini", "copilot")


def source(name: str) -> Source:
    found: Source = import_module(f"{__name__}.{name}.reader").SOURCE
    return found


def session_unit(harness: str, session_id: str, path: str) -> Unit | None:
    """The unit of the session that a hook was fired for. OpenCode has no transcript file for a hook to name."""
    if harness != "opencode":
        return file_unit(harness, path, path)
    from axctl.harnesses.opencode.stores import discover

    return next((unit for unit in discover(session_id) if unit.key == session_id), None)
