"""What deriving again found."""

from axctl.base.output import lines, table
from axctl.ingest.again import Intents

_EMPTY = "No sessions to derive from. Run `ax ingest`"


def signals(counts: dict[str, int]) -> str:
    return table(("kind", "count"), counts.items()) if counts["sessions"] else f"{_EMPTY}, or widen `--since`."


def intents(result: Intents) -> str:
    if not result.considered:
        return f"{_EMPTY}."
    return lines(
        f"considered: {result.considered:,}",
        f"changed: {result.changed:,}{' (dry run: nothing was written)' if result.dry_run else ''}",
        *(f"  {transition}: {count:,}" for transition, count in result.by_transition.items()),
    )
