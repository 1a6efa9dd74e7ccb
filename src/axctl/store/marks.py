"""Which sessions a stage has yet to see."""

from collections.abc import Iterator
from contextlib import contextmanager

from axctl.store.database import Store


def next_revision(store: Store) -> int:
    return int(store.value("UPDATE counter SET value = value + 1 WHERE name = 'revision' RETURNING value"))


@contextmanager
def changed_sessions(store: Store, stage: str, version: int = 1) -> Iterator[list[str]]:
    """The sessions changed since the stage last finished; all of them under a new version of its rules."""
    seen = store.value("SELECT revision FROM stage_mark WHERE stage = ? AND version = ?", (stage, version))
    latest = store.value("SELECT value FROM counter WHERE name = 'revision'")
    yield store.column("SELECT id FROM session WHERE revision > ? ORDER BY +id", (seen or 0,))
    if seen != latest:
        store.run("INSERT OR REPLACE INTO stage_mark VALUES (?, ?, ?)", (stage, version, latest))
