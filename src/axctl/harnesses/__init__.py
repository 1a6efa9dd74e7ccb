"""One module or folder per harness. Each has a `HARNESS`, and is imported only when it is needed."""

from axctl.harnesses.declaration import Harness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Payload
    from axctl.harnesses.reading.source import Source, Unit

HARNESSES = ["claude", "codex", "pi", "omp", "opencode", "cursor", "gemini", "copilot"]


def harness(name: str) -> Harness:
    # Importing importlib would cost a hook a millisecond.
    found: Harness = __import__(f"{__name__}.{name}", fromlist=["HARNESS"]).HARNESS
    return found


def every() -> list[Harness]:
    return list(map(harness, HARNESSES))


def sender(named: str | None, payload: "Payload") -> Harness:
    """Who sent a hook event: the harness that the command line names, unless the payload shows another."""
    registered = harness(named or HARNESSES[0])
    return harness(other) if (other := registered.dialect.borrower(payload)) else registered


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
        from axctl.base.errors import RefusedError

        raise RefusedError(f"Unknown source {source}. The sources are: {', '.join(HARNESSES)}")
    return source
