"""Workflow epochs: the named periods between changes to the user's setup."""

from axctl.base import clock, config, paths
from axctl.base.errors import RefusedError
from axctl.store.database import Store


def boundaries(store: Store) -> list[tuple[str, str]]:
    """When each epoch starts and its name, oldest first. With none, the epochs are calendar months."""
    found = sorted(map(_configured, config.load().epochs))
    if not found:
        days = store.column("SELECT DISTINCT substr(applied_at, 1, 10) FROM experiment WHERE applied_at NOT NULL")
        found = [(day, f"since {day}") for day in sorted(days)]
    return [("", f"before {found[0][1].removeprefix('since ')}"), *found] if found else []


def _configured(entry: object) -> tuple[str, str]:
    if isinstance(entry, dict) and set(entry) == {"name", "starts_at"} and isinstance(entry["name"], str):
        # TOML has dates of its own, whose text is ISO too.
        start = clock.normalize(str(entry["starts_at"]))
        if start:
            return start, entry["name"]
    raise RefusedError(
        f"{paths.config_file()}: each of epochs needs just a name in quotes and a starts_at date, not {entry!r}"
    )
