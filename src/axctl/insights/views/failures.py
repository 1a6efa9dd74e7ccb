"""What went wrong."""

from axctl.base.signatures import is_epilogue
from axctl.base.text import counted
from axctl.insights.tool_failures import ERROR
from axctl.insights.views.view import Filters, Insight, Row, project
from axctl.shell.blame import CHAINED
from axctl.store.database import Store
from axctl.store.scope import Scope, during, in_repositories, in_scope

_FRICTION = f"""
    SELECT ts, kind, text, target, session_id AS session, {project("session_id")} AS project, turn_seq,
        (SELECT cwd FROM session WHERE id = session_id) AS cwd
    FROM friction WHERE {in_scope("friction")} ORDER BY ts DESC, id LIMIT :limit"""

# A command is one row, whichever tool ran it. `name` and `exit_code` are those that most of its failures had.
_TOOLS = f"""
    WITH failure AS MATERIALIZED (
        SELECT coalesce(command_norm, name) AS command, name, command_norm, exit_code, session_id, ts
        FROM tool_call WHERE is_failure AND {in_scope("tool_call")}),
    usual AS MATERIALIZED (
        SELECT command, name, exit_code, max(n) FROM (
            SELECT command, name, exit_code, count(*) AS n FROM failure GROUP BY 1, 2, 3) GROUP BY 1),
    failed AS MATERIALIZED (
        SELECT command, max(command_norm) AS command_norm, count(*) AS failure_count,
            count(DISTINCT session_id) AS sessions, max(ts) AS last_seen
        FROM failure GROUP BY 1),
    called AS MATERIALIZED (
        SELECT coalesce(command_norm, name) AS command, count(*) AS n FROM tool_call WHERE {in_scope("tool_call")}
        GROUP BY 1),
    counted AS (
        -- A chain that worked goes by the name of its first part.
        SELECT failed.*, own.n + coalesce(opening.n, 0) AS call_count FROM failed JOIN called AS own USING (command)
        LEFT JOIN called AS opening
            ON opening.command = substr(failed.command, 1, instr(failed.command, '{CHAINED}') - 1))
    SELECT name, command_norm, exit_code, failure_count, sessions, last_seen, call_count,
        round(1.0 * failure_count / call_count, 4) AS failure_rate, command
    FROM counted JOIN usual USING (command)
    ORDER BY failure_count DESC, last_seen DESC, 1, 2 LIMIT :limit"""

_ALL_FAILED = f"""
    SELECT count(DISTINCT coalesce(command_norm, name)), count(*) FROM tool_call
    WHERE is_failure AND {in_scope("tool_call")}"""

_ERRORS = f"""
    SELECT coalesce(command_norm, name), {ERROR} AS error FROM tool_call
    WHERE is_failure AND error != '' AND {in_scope("tool_call")} GROUP BY 1, 2 ORDER BY count(*), 2 DESC"""

_FEEDBACK_LOOPS = f"""
    SELECT * FROM (
        SELECT outcome AS kind, coalesce(command_norm, name) AS command_norm, count(*) AS errors, max(ts) AS last_seen,
            sum(count(*)) OVER (PARTITION BY coalesce(command_norm, name)) AS runs
        FROM tool_call WHERE status IN ('ok', 'error') AND {in_scope("tool_call")} GROUP BY 1, 2)
    WHERE kind != 'success' ORDER BY errors DESC, runs DESC, kind, command_norm LIMIT :limit"""

_VERIFICATION_GAPS = f"""
    SELECT session_id AS session, {project("session_id")} AS project, cwd, started_at, ended_at, edits,
        verification_commands, gap
    FROM verification_gap JOIN session ON id = session_id WHERE {in_repositories()} AND {during("ended_at")}
    ORDER BY edits DESC, id LIMIT :limit"""


def _tools(store: Store, filters: Filters) -> list[Row]:
    """A runner's last words are common to all its failures, and say what went wrong in none."""
    commonest = {command: error for command, error in store.rows(_ERRORS, filters) if not is_epilogue(error)}
    return [row | {"commonest_error": commonest.get(row["command"])} for row in store.dicts(_TOOLS, filters)]


def _other_tools(store: Store, scope: Scope, shown: list[Row]) -> str | None:
    [(commands, calls)] = store.rows(_ALL_FAILED, scope.parameters)
    if commands <= len(shown):
        return None
    calls -= sum(row["failure_count"] for row in shown)
    rows = counted(commands - len(shown), "more row")
    return f"All others: {counted(calls, 'failed call')}. Raise --limit to see {rows}."


VIEWS = (
    Insight(
        "friction",
        "What went wrong lately?",
        "ts kind text* target session project cwd* turn_seq",
        _FRICTION,
        "No call failed, and no agent was corrected or interrupted.",
    ),
    Insight(
        "tools",
        "Which tools fail most?",
        "name command_norm exit_code failure_count call_count failure_rate sessions last_seen commonest_error*",
        _tools,
        "No tool call failed, search misses and guardrails aside.",
        rest=_other_tools,
    ),
    Insight(
        "feedback-loops",
        "What kind of failure does each command give?",
        "kind command_norm runs errors last_seen",
        _FEEDBACK_LOOPS,
        "No tool call failed.",
    ),
    Insight(
        "verification-gaps",
        "Which sessions changed code and left it unchecked or red?",
        "session project cwd* started_at* ended_at edits verification_commands gap",
        _VERIFICATION_GAPS,
        "Every session that changed code ended on a check that was not red.",
    ),
)
