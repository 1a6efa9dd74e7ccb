"""Keeping the lesson table level with the mistakes in the graph."""

import json
from collections.abc import Iterable

from msgspec.structs import asdict, replace

from axctl.lessons import pooled, sightings, upkeep
from axctl.lessons.mining import Recurrence, Sighting, recurrences
from axctl.lessons.wording import worded
from axctl.store.database import Store

VERSION = 1


def refresh(store: Store, *, has_new_evidence: bool) -> int:
    if has_new_evidence:
        seen = sightings.load(store)
        found = recurrences(seen)
        rows = [(_row(store, recurrence), recurrence.hits) for recurrence in found]
        rows += _team_rows(store, found, seen)
        with store.transaction():
            store.run("DELETE FROM lesson; DELETE FROM lesson_hit")
            for row, hits in rows:
                _save(store, row, hits)
    upkeep.check_files(store)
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
        "retired_reason": merged or upkeep.why_ended(store, wording.trigger, owner, hits[-1].ts),
    }


def _team_rows(
    store: Store, local: list[Recurrence], seen: list[Sighting]
) -> list[tuple[dict[str, object], list[Sighting]]]:
    """The team's lessons that this machine has not learned by itself. Each stays in the repository that joined."""
    known = {(one.key, one.hits[0].repository_id if one.scope == "repository" else None) for one in local}
    ids, rows = {one.id for one in local}, []
    for lesson in pooled.stored(store):
        found, owner = lesson.found, lesson.found.hits[0].repository_id
        if known & {(found.key, owner), (found.key, None)}:
            continue
        # It has the id that it would have locally, unless another repository's copy of a machine's lesson took that.
        lesson_id = replace(found, scope="repository").id if found.id in ids else found.id
        ids.add(lesson_id)
        wording = pooled.wording(found)
        row: dict[str, object] = wording._asdict() | asdict(lesson.totals)
        row |= {
            "id": lesson_id,
            "origin": "team",
            "scope": "repository",
            "repository_id": owner,
            "harness": found.harness,
            "key": found.key,
            "trigger": json.dumps(wording.trigger),
            "retired_reason": upkeep.why_ended(store, wording.trigger, owner, lesson.totals.last_seen or ""),
        }
        rows.append((row, pooled.own_hits(found, seen)))
    return rows


def _save(store: Store, row: dict[str, object], hits: list[Sighting]) -> None:
    store.run(f"INSERT INTO lesson ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    store.run_many(
        "INSERT OR IGNORE INTO lesson_hit VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(row["id"], hit.session_id, hit.id, hit.root_id, hit.repository_id, hit.ts, hit.cost_usd) for hit in hits],
    )
