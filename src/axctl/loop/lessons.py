"""Keeping the lesson table level with the mistakes in the graph."""

import json
from collections.abc import Iterable

from axctl.derive.mining import Recurrence, recurrences
from axctl.derive.wording import worded
from axctl.loop import lesson_upkeep, sightings
from axctl.store.database import Store

VERSION = 1


def refresh(store: Store, *, has_new_evidence: bool) -> int:
    if has_new_evidence:
        found = recurrences(sightings.load(store))
        rows = [_row(store, recurrence) for recurrence in found]
        with store.transaction():
            store.run("DELETE FROM lesson; DELETE FROM lesson_hit")
            for recurrence, row in zip(found, rows, strict=True):
                _save(store, recurrence, row)
    lesson_upkeep.check_files(store)
    return int(store.value("SELECT count(*) FROM lesson WHERE retired_reason IS NULL"))


def total(values: Iterable[float | None]) -> float | None:
    """The sum of what is known; None when nothing is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def _row(store: Store, found: Recurrence) -> dict[str, object]:
    wording, hits = worded(found), found.hits
    owner = hits[0].repository_id if found.scope == "repository" else None
    merged = found.merged_into and f"merged into {found.merged_into}"
    return wording._asdict() | {
        "id": found.id,
        "scope": found.scope,
        "repository_id": hits[0].repository_id,
        "harness": found.harness,
        "key": found.key,
        "trigger": json.dumps(wording.trigger),
        "sessions": found.sessions,
        "occurrences": len(hits),
        "fix_pairs": len({hit.root_id for hit in found.fix_pairs}),
        "cost_calls": sum(hit.calls for hit in hits),
        "cost_seconds": total(hit.seconds for hit in hits),
        "cost_usd": total(hit.cost_usd for hit in hits),
        "first_seen": hits[0].ts or None,
        "last_seen": hits[-1].ts or None,
        "retired_reason": merged or lesson_upkeep.why_ended(store, wording.trigger, owner, hits[-1].ts),
    }


def _save(store: Store, found: Recurrence, row: dict[str, object]) -> None:
    hits = found.hits
    store.run(f"INSERT INTO lesson ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    store.run_many(
        "INSERT OR IGNORE INTO lesson_hit VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(found.id, hit.session_id, hit.id, hit.root_id, hit.repository_id, hit.ts, hit.cost_usd) for hit in hits],
    )
