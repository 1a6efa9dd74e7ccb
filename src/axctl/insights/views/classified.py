"""What the classifiers labelled, and what came before and after."""

from axctl.insights.views.view import TEXT_LENGTH, Insight, examples, failures_before, project, turn_text
from axctl.store.scope import in_scope

_RESULTS = f"FROM classifier_result WHERE {in_scope('classifier_result')}"
_BASE = "ts classifier_key classifier_version* label target polarity* durability* confidence session* turn* turn_seq*"
# Several classifiers can call one turn a correction.
_ONE_PER_CORRECTION = """label = 'correction' AND classifier_key = (
    SELECT min(classifier_key) FROM classifier_result AS same
    WHERE same.turn_id = classifier_result.turn_id AND same.session_id = classifier_result.session_id
        AND same.label = 'correction')"""
_NO_RESULT = "No classifier has labelled a turn."


def _newest(columns: str, condition: str = "true") -> str:
    return f"""
        SELECT result.*, result.session_id AS session, turn_id AS turn, {project("result.session_id")} AS project,
            substr(text, 1, {TEXT_LENGTH}) AS user_text {columns}
        FROM (SELECT * {_RESULTS} AND {condition} ORDER BY ts DESC, turn_id, classifier_key LIMIT :limit) AS result
            CROSS JOIN turn_window ON turn_window.id = turn_id AND turn_window.session_id = result.session_id
        ORDER BY result.ts DESC, turn_id, classifier_key"""


def _before(failures: int) -> str:
    return f""", {turn_text("result.session_id", "reply_seq")} AS previous_assistant,
        (SELECT json_group_array(summary) FROM ({failures_before("turn_window", failures)})) AS recent_tool_failures"""


_LATER_CALLS = "FROM tool_call WHERE session_id = result.session_id AND turn_seq >= result.turn_seq"
_AFTER = f""",
    (SELECT json_group_array(json_object('name', name, 'target', substr(coalesce(command, target), 1, 200)))
        FROM (SELECT * {_LATER_CALLS} ORDER BY seq LIMIT 5)) AS later_tool_calls,
    (SELECT json_group_array(json_object('command_norm', command_norm, 'outcome', outcome))
        FROM (SELECT * {_LATER_CALLS} AND command_norm NOT NULL AND outcome NOT NULL ORDER BY seq LIMIT 5))
        AS later_command_outcomes,
    (SELECT json_group_array(substr(text, 1, {TEXT_LENGTH})) FROM (SELECT text FROM turn
        WHERE session_id = result.session_id AND kind = 'human' AND seq > result.turn_seq ORDER BY seq LIMIT 3))
        AS later_user_turns"""

_THEMES = f"""
    SELECT classifier_key, label, target, durability, count(*) AS results, count(DISTINCT session_id) AS sessions,
        round(avg(confidence), 4) AS avg_confidence, max(ts) AS last_seen
    {_RESULTS} GROUP BY 1, 2, 3, 4 ORDER BY results DESC, sessions DESC, 1, 2, 3, 4 LIMIT :limit"""


def harness_candidates_sql(condition: str = "true", example_count: int = 3) -> str:
    return f"""
        WITH fact AS MATERIALIZED (SELECT * FROM harness_fact WHERE {in_scope("harness_fact")} AND {condition})
        SELECT *, {examples("candidate_id = candidate.candidate_id", example_count)} AS examples FROM (
            SELECT candidate_id, classifier_key, label, target, durability, proposed_layer, proposed_action,
                count(*) AS facts, count(DISTINCT session_id) AS sessions, round(avg(confidence), 4) AS avg_confidence,
                max(ts) AS last_seen
            FROM fact GROUP BY 1 ORDER BY facts DESC, sessions DESC, avg_confidence DESC, 1 LIMIT :limit
        ) AS candidate"""


HARNESS_CANDIDATES = Insight(
    "harness-candidates",
    "Which recurring feedback should change the setup?",
    "candidate_id* classifier_key label target durability facts sessions avg_confidence proposed_layer* "
    "proposed_action* last_seen examples[]",
    harness_candidates_sql(),
    "No turn corrects an agent, directs it or asks it to verify.",
)

VIEWS = (
    Insight(
        "classifier-results", "What did the classifiers label?", f"{_BASE} evidence* signals[]", _newest(""), _NO_RESULT
    ),
    Insight(
        "classifier-facts",
        "In what context was each turn labelled?",
        f"{_BASE} project* user_text* previous_assistant* recent_tool_failures[]",
        _newest(_before(3)),
        _NO_RESULT,
    ),
    Insight(
        "correction-contexts",
        "What led to each correction?",
        f"{_BASE} project* user_text* previous_assistant* recent_tool_failures[]",
        _newest(_before(5), _ONE_PER_CORRECTION),
        "No human turn corrected an agent.",
    ),
    Insight(
        "classifier-outcomes",
        "What happened after each labelled turn?",
        f"{_BASE} project* user_text* later_tool_calls[] later_command_outcomes[] later_user_turns[]",
        _newest(_AFTER),
        _NO_RESULT,
    ),
    Insight(
        "classifier-themes",
        "Which labels recur?",
        "classifier_key label target durability results sessions avg_confidence last_seen",
        _THEMES,
        _NO_RESULT,
    ),
    HARNESS_CANDIDATES,
)
