"""Record what cost each session effort. One cause gives one event."""

from axctl.feedback import corrections
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, Stage, refresh_changed

_FRICTION_VERSION = 1
_REPEATS = 3
_CALLS = f"""(SELECT session_id, id, ts, turn_seq, seq, status, outcome, is_failure,
        coalesce(command, name || target, name) AS action,
        coalesce(command_norm, name) AS target,
        coalesce(nullif(signature, ''), 'exit code ' || exit_code, 'no output') AS text
    FROM tool_call WHERE session_id IN {CHANGED} AND (is_failure OR status IN ('blocked', 'rejected')))"""
_FRICTION = f"""
    INSERT OR REPLACE INTO friction (session_id, id, ts, turn_seq, kind, target, text, confidence, source)
    WITH call AS MATERIALIZED {_CALLS},
    failed AS MATERIALIZED (
        SELECT *, count(*) OVER run AS repeats, max(seq) OVER run AS last_seq FROM call
        WHERE is_failure
        WINDOW run AS (PARTITION BY session_id, action, text))
    SELECT *, 'rules' FROM (
        SELECT session_id, id, ts, turn_seq, 'tool_error', target, text, 1.0 FROM failed
        WHERE repeats < {_REPEATS} AND outcome != 'expected_feedback'
        UNION ALL
        SELECT session_id, id, ts, turn_seq, 'repeated_command_failure', target, repeats || ' times: ' || text, 0.9
        FROM failed WHERE repeats >= {_REPEATS} AND seq = last_seq
        UNION ALL
        SELECT session_id, id, ts, turn_seq, 'hook_block', target, text, 1.0 FROM call WHERE status = 'blocked'
        UNION ALL
        -- One refusal rejects every call of its response.
        SELECT session_id, min(id), ts, turn_seq, 'user_rejected_action', target, 'The user denied a tool call.', 1.0
        FROM call WHERE status = 'rejected' GROUP BY session_id, turn_seq
        UNION ALL
        SELECT session_id, id, ts, seq, 'user_correction', NULL, text, 0.8 FROM turn
        WHERE session_id IN {CHANGED} AND kind = 'human' AND intent = 'correction'
        UNION ALL
        -- A denied call is followed by an interruption marker.
        SELECT session_id, id, ts, seq, 'user_rejected_action', NULL, 'The user interrupted the agent.', 1.0 FROM turn
        WHERE session_id IN {CHANGED} AND kind = 'interruption' AND NOT EXISTS (
            SELECT 1 FROM call WHERE session_id = turn.session_id AND status = 'rejected' AND turn_seq = (
                SELECT seq FROM turn_row WHERE session_id = turn.session_id AND seq < turn.seq
                    AND kind IN ('assistant', 'human') ORDER BY seq DESC LIMIT 1)))"""


def _refresh(store: Store, changed: dict[str, str]) -> int:
    store.run(f"DELETE FROM friction WHERE session_id IN {CHANGED} AND source = 'rules'", changed)
    return store.run(_FRICTION, changed)


def run(context: Context) -> Counts:
    version = _FRICTION_VERSION + corrections.VERSION
    return {"friction": refresh_changed(context, "signals", version, _refresh)}


STAGE = Stage("signals", run)
