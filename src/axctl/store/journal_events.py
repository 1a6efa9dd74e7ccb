"""Folding the hooks' journals into the graph."""

import json
import os
import time
from contextlib import suppress

from axctl.base import paths
from axctl.base.records import content_id
from axctl.briefing import journal
from axctl.store.database import Store

_SECONDS_KEPT = 60 * 86400


def _is_old(path: str) -> bool:
    return os.path.getmtime(path) < time.time() - _SECONDS_KEPT


def drop_old_progress() -> None:
    """The Stop hook's cursors only save time, so those of sessions long over can go."""
    for path in paths.files_in("progress"):
        with suppress(OSError):
            if _is_old(path):
                os.remove(path)


def store_events(store: Store) -> int:
    """Copy what the journals have gained into `journal_event`, and remove old ones that it holds whole."""
    marks, added = dict(store.rows("SELECT name, size FROM journal_mark")), 0
    for path in paths.files_in("journal"):
        with suppress(OSError):
            added += _store_journal(store, path, marks.get(os.path.basename(path), 0))
    return added


def _store_journal(store: Store, path: str, mark: int) -> int:
    name = os.path.basename(path)
    if (size := os.path.getsize(path)) == mark:
        if _is_old(path):
            store.run("DELETE FROM journal_mark WHERE name = ?", (name,))
            os.remove(path)
        return 0
    with open(path, "rb") as file:
        start = file.seek(mark if mark < size else 0)
        content = b"".join(file.read().rpartition(b"\n")[:2])
    rows = [
        (content_id(data := json.dumps(event)), event["session_id"], event["ts"], event["kind"], data)
        for event in journal.parse(content)
    ]
    with store.transaction():
        store.run_many("INSERT OR IGNORE INTO journal_event SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 NOT IN forgotten", rows)
        store.run("INSERT OR REPLACE INTO journal_mark VALUES (?, ?)", (name, start + len(content)))
    return len(rows)


def note_rewritten(store: Store, path: str, size: int) -> None:
    """A journal that was stored whole and then cleaned has nothing new, although its size has changed."""
    store.run("UPDATE journal_mark SET size = ? WHERE name = ?", (size, os.path.basename(path)))
