"""What was worked out for a session, kept while the session and the prices stay the same.

It lasts as long as the process, so it serves the dashboard, the terminal dashboard and MCP, and costs ingest nothing.
"""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeVar

from axctl.base.period import ALL_TIME, Period
from axctl.store.database import Store

T = TypeVar("T")

_MOST_KEPT = 4_000
_BASIS = "SELECT (SELECT stamp FROM price_basis), (SELECT total(version) FROM stage_mark), (SELECT count(*) FROM price)"
# A session can be kept once it is settled and priced, and serves any period that holds all of it.
# A recorded cost is shared among a session and its subagents, so they change together.
_SESSIONS = """
    SELECT id, (SELECT max(revision) FROM session AS kin WHERE kin.root_id = session.root_id),
        is_settled AND (SELECT max(revision) FROM session) <=
            (SELECT revision FROM stage_mark WHERE stage = 'pricing')
        AND (coalesce(:after, :before) IS NULL
            OR (min(started_at, opened_at) >= ifnull(:after, '') AND ended_at < ifnull(:before, '~') AND NOT EXISTS (
                SELECT 1 FROM usage_row WHERE session_id = session.id
                AND (ts IS NULL OR ts NOT BETWEEN started_at AND ended_at))))
    FROM session WHERE id IN (SELECT value FROM json_each(:sessions)) ORDER BY id"""


@lru_cache(maxsize=_MOST_KEPT)
def _slot(*_key: object) -> list[Any]:
    return []


def per_session(
    store: Store, work_out: Callable[[Store, str, Period], T], session_ids: Iterable[str], period: Period
) -> dict[str, T]:
    """`work_out` for each session. What it gives must not be changed."""
    basis, found = (store.connection.filename, *store.rows(_BASIS)[0]), {}
    for id, revision, can_keep in store.rows(_SESSIONS, {"sessions": json.dumps([*session_ids]), **period.parameters}):
        slot = _slot(work_out, basis, id, revision) if can_keep else []
        if not slot:
            slot.append(work_out(store, id, ALL_TIME if can_keep else period))
        found[id] = slot[0]
    return found
