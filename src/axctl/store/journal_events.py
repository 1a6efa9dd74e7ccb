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


def _is_old(entry: os.DirEntry[str]) -> bool:
    return entry.stat().st_mtime < time.time() - _SECONDS_KEPT


def drop_old_progress() -> None:
    """The Stop hook's cursors only save time, so those of sessions long over can go."""
    folder = paths.data("progress")
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        with suppress(FileNotFoundError):
            if _is_old(entry):
                os.remove(entry.path)


def store_events(store: Store) -> int:
    """Copy what the journals have gained into `journal_event`, and remove old ones that it holds whole."""
    folder, added = paths.data("journal"), 0
    marks = dict(store.rows("SELECT name, size FROM journal_mark"))
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if (size := entry.stat().st_size) == (mark := marks.get(entry.name, 0)):
            if _is_old(entry):
                store.run("DELETE FROM journal_mark WHERE name = ?", (entry.name,))
                os.remove(entry.path)
            continue
        with open(entry.path, "rb") as file:
            start = file.seek(mark if mark < size else 0)
            content = file.read().rpartition(b"\n")[0]
        rows = [
            (content_id(data := json.dumps(event)), event["session_id"], event["ts"], event["kind"], data)
            for event in journal.parse(content)
        ]
        with store.transaction():
            store.run_many(
                "INSERT OR IGNORE INTO journal_event SELECT ?1, ?2, ?3, ?4, ?5 WHERE ?2 NOT IN forgotten", rows
            )
            store.run("INSERT OR REPLACE INTO journal_mark VALUES (?, ?)", (entry.name, start + len(content) + 1))
        added += len(rows)
    return added
