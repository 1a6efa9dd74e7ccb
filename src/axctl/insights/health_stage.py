"""Measure each session's tokens and strain, always over the whole session."""

from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, Stage, refresh_changed

VERSION = 1
_WRITTEN = "cache_write_5m_tokens + cache_write_1h_tokens"
_PROMPT = f"input_tokens + cache_read_tokens + {_WRITTEN}"
_OWN = "WHERE session_id = session.id"
# Four bytes of text to a token, rounded up.
_ESTIMATE = f"""(3 + (SELECT coalesce(sum(octet_length(text)), 0) FROM turn {_OWN})
    + (SELECT coalesce(sum(octet_length(input) + octet_length(output)), 0) FROM tool_call {_OWN})) / 4"""
_LOAD = f"""
    INSERT OR REPLACE INTO session_load
    WITH counted AS (
        SELECT session_id, sum({_PROMPT}) AS prompt, sum(output_tokens) AS completion, sum(cache_read_tokens) AS read,
            sum({_WRITTEN}) AS written, max({_PROMPT}) AS peak
        FROM usage WHERE session_id IN {CHANGED} GROUP BY 1 HAVING prompt + completion > 0)
    SELECT id,
        max((SELECT count(*) FROM tool_call {_OWN} AND kind = 'spawn'),
            (SELECT count(*) FROM session AS child WHERE parent_id = session.id AND relation = 'subagent')),
        (SELECT count(*) FROM plan {_OWN}), EXISTS (SELECT 1 FROM compaction {_OWN} AND trigger = 'auto'),
        prompt, completion, read, written, coalesce(prompt + completion, {_ESTIMATE}), coalesce(peak, {_ESTIMATE})
    FROM session LEFT JOIN counted ON counted.session_id = id WHERE id IN {CHANGED}"""
_WITH_PARENTS = f"""
    SELECT json_group_array(id) FROM session
    WHERE id IN {CHANGED} OR id IN (SELECT parent_id FROM session WHERE id IN {CHANGED} AND relation = 'subagent')"""


def _refresh(store: Store, changed: dict[str, str]) -> int:
    return store.run(_LOAD, {"sessions": store.value(_WITH_PARENTS, changed)})


def run(context: Context) -> Counts:
    return {"measured": refresh_changed(context, "session-health", VERSION, _refresh)}


STAGE = Stage("session-health", run)
