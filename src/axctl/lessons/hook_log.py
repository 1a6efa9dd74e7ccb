"""What ax's own hooks decided, from the graph and from the journals that no ingest has folded in yet."""

import json
import os
from dataclasses import dataclass
from typing import Any

from axctl.base import paths
from axctl.base.period import ALL_TIME, Period
from axctl.briefing import journal
from axctl.store.database import Store
from axctl.store.scope import during


@dataclass(frozen=True)
class LoggedHook:
    ts: str
    harness: str | None
    event: str | None
    file: str | None
    inject: bool
    reason: str
    latency_ms: float | None
    session: str


def _unfolded(store: Store) -> list[dict[str, Any]]:
    folder, marks = paths.data("journal"), dict(store.rows("SELECT name, size FROM journal_mark"))
    found = []
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.stat().st_size != marks.get(entry.name):
            with open(entry.path, "rb") as file:
                found += journal.parse(file.read())
    forgotten = set(store.column("SELECT id FROM forgotten"))
    return [event for event in found if event["session_id"] not in forgotten]


def _entry(event: dict[str, Any]) -> LoggedHook:
    kind = event["kind"]
    detail = event.get("route") or event.get("arm")
    reason = event.get("reason") or (f"{kind}_{detail}" if detail else kind)
    inject = bool(event.get("inject", kind in ("delivery", "asked")))
    details = (event.get("harness"), event.get("event"), event.get("file"))
    return LoggedHook(event["ts"], *details, inject, reason, event.get("latency_ms"), event["session_id"])


def hook_log(
    store: Store,
    period: Period = ALL_TIME,
    *,
    tail: int = 20,
    reason: str | None = None,
    file: str | None = None,
    inject: bool | None = None,
    harness: str | None = None,
) -> list[LoggedHook]:
    """The last `tail` decisions that pass the filters, newest first. `file` is any part of the path."""
    stored = store.column(f"SELECT data FROM journal_event WHERE {during()} ORDER BY rowid", period.parameters)
    events = {
        (one["ts"], one.get("nonce"), one["session_id"]): one for one in (*map(json.loads, stored), *_unfolded(store))
    }
    entries = [
        entry
        for entry in map(_entry, events.values())
        if period.holds(entry.ts)
        and reason in (None, entry.reason)
        and inject in (None, entry.inject)
        and harness in (None, entry.harness)
        and (not file or file in (entry.file or ""))
    ]
    return sorted(entries, key=lambda entry: entry.ts)[::-1][:tail]
