"""What follows from stored records: copies, roots, places and counts. It runs before every derive stage."""

import json

from axctl.sessions.linking import link
from axctl.sessions.mending import mend_outdated
from axctl.sessions.naming import name_of
from axctl.store import copies, marks
from axctl.store.database import Store
from axctl.store.stages import Context, Counts

_SESSIONS_PER_TRANSACTION = 100
_HUMAN = "intent IN ('organic_task', 'preference', 'correction', 'pasted_reference')"
_COUNT = f"""
    UPDATE session SET is_settled = 1, revision = :revision,
        (turns, user_turns, assistant_turns, corrections, interruptions) = (
            SELECT count(*), total({_HUMAN}), total(role = 'assistant'), total(intent = 'correction'),
                total(kind = 'interruption')
            FROM turn WHERE session_id = :id),
        (tool_calls, failed_tool_calls, tool_errors) = (
            SELECT count(*), total(is_failure),
                total(is_failure)
            FROM tool_call WHERE session_id = :id),
        compactions = (SELECT count(*) FROM compaction WHERE session_id = :id),
        started_at = iif(relation IS 'fork', coalesce((SELECT min(ts) FROM turn WHERE session_id = :id), opened_at),
            opened_at),
        model = (SELECT model FROM (
                SELECT model FROM usage WHERE session_id = :id
                UNION ALL SELECT model FROM turn WHERE session_id = :id)
            WHERE model IS NOT NULL GROUP BY model ORDER BY count(*) DESC, model LIMIT 1),
        label = :label
    WHERE id = :id"""

_UNSETTLE_NEWLY_TITLED = """
    UPDATE session SET is_settled = 0 WHERE id IN (
        SELECT session_id FROM turn_row WHERE native_id IN (SELECT native_id FROM turn_title WHERE is_new));
    UPDATE turn_title SET is_new = 0 WHERE is_new"""
_TITLE_FROM_TURNS = """
    UPDATE session SET is_title_from_turn = 1, title = (
        SELECT turn_title.title FROM turn_row JOIN turn_title USING (native_id)
        WHERE session_id = session.id ORDER BY seq DESC LIMIT 1)
    WHERE NOT is_settled AND (title IS NULL OR is_title_from_turn)"""


def settle(context: Context) -> Counts:
    store = context.store
    mend_outdated(store)
    if store.value("SELECT 1 FROM turn_title WHERE is_new LIMIT 1"):
        store.run(_UNSETTLE_NEWLY_TITLED)
    if not (changed := store.column("SELECT id FROM session WHERE NOT is_settled")):
        return {"sessions": 0}
    with store.transaction():
        _unsettle(store, copies.resolve(store, changed))
        link(store)
        store.run(_TITLE_FROM_TURNS)
    waiting = store.column("SELECT id FROM session WHERE NOT is_settled")
    for start in range(0, len(waiting), _SESSIONS_PER_TRANSACTION):
        with store.transaction():
            revision = marks.next_revision(store)
            chunk = waiting[start : start + _SESSIONS_PER_TRANSACTION]
            store.run_many(_COUNT, [{"id": one, "revision": revision, "label": name_of(store, one)} for one in chunk])
        context.progress(start + len(chunk), len(waiting))
    return {"sessions": len(waiting)}


def _unsettle(store: Store, session_ids: set[str]) -> None:
    sql = "UPDATE session SET is_settled = 0 WHERE id IN (SELECT value FROM json_each(?))"
    store.run(sql, (json.dumps(list(session_ids)),))
