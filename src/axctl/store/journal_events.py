"""Folding the hooks' journals into the graph."""

import json
import os

from axctl import paths
from axctl.records import content_id
from axctl.store import journal
from axctl.store.database import Store


def store_events(store: Store) -> int:
    """Copy what the journals have gained into `journal_event`."""
    folder, added = paths.data("journal"), 0
    marks = dict(store.rows("SELECT name, size FROM journal_mark"))
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if (size := entry.stat().st_size) == (mark := marks.get(entry.name, 0)):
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
