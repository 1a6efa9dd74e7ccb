"""One module or folder per harness. Each has a `HARNESS`, and is imported only when it is needed."""

from importlib import import_module

from axctl.base.errors import RefusedError
from axctl.harnesses.declaration import Harness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Payload
    from axctl.harnesses.reading.source import Source, Unit

HARNESSES = ["claude", "codex", "pi", "omp", "opencode", "cursor", "gemini", "copilot"]


def harness(name: str) -> Harness:
    found: Harness = import_module(f"{__name__}.{name}").HARNESS
    return found


def every() -> list[Harness]:
    return list(map(harness, HARNESSES))


def sender(named: str | None, payload: "Payload") -> Harness:
    """Who sent a hook event: the harness that the command line names, unless the payload shows another."""
    others = map(harness, harness(named).dialect.borrowers if named else HARNESSES)
    return next((one for one in others if one.dialect.recognises(payload)), None) or harness(named or HARNESSES[0])


def source(name: str) -> "Source":
    return harness(name).source()


def session_unit(harness: str, session_id: str, path: str) -> "Unit | None":
    """The unit of the session that a hook was fired for. OpenCode has no transcript file for a hook to name."""
    from axctl.harnesses.reading.source import file_unit

    if harness != "opencode":
        return file_unit(harness, path, path)
    from axctl.harnesses.opencode.stores import discover

    return next((unit for unit in discover(session_id) if unit.key == session_id), None)


def known_source(source: str | None) -> str | None:
    if source is not None and source not in HARNESSES:
        raise RefusedError(f"Unknown source {source}. The sources are: {', '.join(HARNESSES)}")
    return source
