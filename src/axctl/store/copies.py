"""Deciding which of several sessions owns the history that they share."""

import json

from axctl.store.database import Store
from axctl.store.evidence import TABLES

# A proxy can give unrelated responses one id. A true copy has the same time, or else the same usage in a relative.
_SHARERS = """
    SELECT other.session_id FROM turn_row AS own JOIN turn_row AS other USING (id)
    WHERE own.session_id = ?1 AND other.session_id != ?1 AND (own.role != 'assistant' OR own.ts IS other.ts)
    UNION
    SELECT other.session_id FROM usage_row AS own JOIN usage_row AS other USING (id)
    WHERE own.session_id = ?1 AND other.session_id != ?1 AND (own.ts IS other.ts OR (
        (own.input_tokens, own.cache_read_tokens) = (other.input_tokens, other.cache_read_tokens)
        AND EXISTS (SELECT 1 FROM session
            WHERE id IN (?1, other.session_id) AND parent_id IN (?1, other.session_id))))"""
# From the index alone. When much is new, that is quicker than asking about each session.
_WITH_A_SHARED_ID = """
    SELECT session_id FROM {0} WHERE id IN (SELECT id FROM {0} GROUP BY id HAVING count(*) > 1)"""
_FIRST_OWN_TIME = """
    SELECT min(ts) FROM turn_row AS own WHERE session_id = ?1
    AND NOT EXISTS (SELECT 1 FROM turn_row WHERE id = own.id AND session_id != ?1)"""
_SHARED_TURNS = """
    SELECT count(*) FROM turn_row AS own JOIN turn_row AS other USING (id)
    WHERE own.session_id = ? AND other.session_id = ?"""

# A subagent that a fork copied belongs to the session that really made the call.
_ADOPT_SUBAGENTS = """
    UPDATE session SET parent_id = original.session_id, is_settled = 0
    FROM tool_call_row AS copy JOIN tool_call AS original USING (id)
    WHERE session.parent_id IN (SELECT value FROM json_each(?)) AND copy.session_id = session.parent_id
        AND copy.copied AND copy.native_id = session.spawn_call_id"""


def resolve(store: Store, session_ids: list[str]) -> set[str]:
    """Mark copied records and link forks. Gives every session that shares history with those named."""
    touched: set[str] = set()
    if len(session_ids) * 4 > store.value("SELECT count(*) FROM session"):
        may_share = set(store.column(" UNION ".join(map(_WITH_A_SHARED_ID.format, ("turn_row", "usage_row")))))
        session_ids = [one for one in session_ids if one in may_share]
    for session_id in session_ids:
        if session_id not in touched and len(group := _group(store, session_id)) > 1:
            touched |= group
            _resolve_group(store, group)
    return touched


def release(store: Store, session_ids: list[str]) -> None:
    """Make sessions own all that they hold, until they next settle."""
    chosen = "(SELECT value FROM json_each(?))"
    for table in TABLES:
        store.run(f"UPDATE {table} SET copied = 0 WHERE copied AND session_id IN {chosen}", (json.dumps(session_ids),))
    store.run(f"UPDATE session SET is_settled = 0 WHERE id IN {chosen}", (json.dumps(session_ids),))


def sharers(store: Store, session_id: str) -> list[str]:
    return store.column(_SHARERS, (session_id,))


def _group(store: Store, session_id: str) -> set[str]:
    group, waiting = {session_id}, [session_id]
    while waiting:
        found = set(sharers(store, waiting.pop())) - group
        group |= found
        waiting += found
    return group


def _resolve_group(store: Store, group: set[str]) -> None:
    store.run(
        """UPDATE session SET parent_id = NULL, relation = iif(forked_at IS NULL, NULL, 'fork'), is_fork_inferred = 0
        WHERE is_fork_inferred AND id IN (SELECT value FROM json_each(?))""",
        (json.dumps(sorted(group)),),
    )
    ranked = sorted(group, key=lambda session_id: _rank(store, session_id, group))
    for position, session_id in enumerate(ranked):
        earlier = ranked[:position]
        for table in TABLES:
            is_copy = f"""EXISTS (SELECT 1 FROM {table} AS other
                WHERE other.id = own.id AND +other.session_id IN (SELECT value FROM json_each(?2)))"""
            store.run(
                f"UPDATE {table} AS own SET copied = NOT copied WHERE session_id = ?1 AND copied != {is_copy}",
                (session_id, json.dumps(earlier)),
            )
        shared = {other: store.value(_SHARED_TURNS, (session_id, other)) for other in earlier}
        if any(shared.values()):
            store.run(
                """UPDATE session SET parent_id = ?, relation = 'fork', is_fork_inferred = 1
                WHERE id = ? AND parent_id IS NULL AND is_top_level""",
                (max(shared, key=shared.__getitem__), session_id),
            )
    store.run(_ADOPT_SUBAGENTS, (json.dumps(ranked),))


def _rank(store: Store, session_id: str, group: set[str]) -> tuple[bool, int, str, bool, str, str]:
    """Originals sort first. With nothing declared, the original is the one that went its own way first."""
    sql = "SELECT relation, forked_at, background FROM session WHERE id = ?"
    [(relation, forked_at, background)] = store.rows(sql, (session_id,))
    lineage = [session_id]
    while (parent := store.value("SELECT parent_id FROM session WHERE id = ?", lineage[-1:])) in group - {*lineage}:
        lineage.append(parent)
    first_own = store.value(_FIRST_OWN_TIME, (session_id,)) or ""
    return relation == "subagent", len(lineage), forked_at or "", bool(background), first_own, session_id
