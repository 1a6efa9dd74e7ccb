"""What the user said, and what it was a reaction to."""

from collections.abc import Callable

from axctl.insights.views.view import TEXT_LENGTH, Filters, Insight, Row, examples, failures_before, turn_text
from axctl.store.database import Store
from axctl.store.scope import in_scope

_PHRASE_TURNS = f"""
    WITH edit AS MATERIALIZED (
        SELECT DISTINCT call.session_id, turn_seq FROM file_use_row AS use
            JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = use.session_id
        WHERE relation = 'edited')
    SELECT session_id, ts, text, intent = 'correction', EXISTS ({failures_before("turn_window", 1)}),
        EXISTS (SELECT 1 FROM edit WHERE session_id = turn_window.session_id
            AND turn_seq BETWEEN since_seq AND seq - 1),
        id IN (SELECT turn_id FROM classifier_result WHERE label = 'verification_request')
    FROM turn_window WHERE intent != 'pasted_reference' AND {in_scope("turn_window")}"""


def _user_language(store: Store, filters: Filters) -> list[Row]:
    from axctl.feedback.phrases import TypedTurn, recurring_phrases

    return recurring_phrases([TypedTurn(*row) for row in store.rows(_PHRASE_TURNS, filters)], filters["limit"])


def _signals(condition: str) -> Callable[[Store, Filters], list[Row]]:
    sql = f"""
        WITH fact AS MATERIALIZED (
            SELECT * FROM turn_analysis WHERE signal_label NOT NULL AND {condition} AND {in_scope("turn_analysis")})
        SELECT *, {examples("signal_label = label", 5)} AS examples FROM (
            SELECT signal_kind AS kind, signal_label AS label, count(*) AS turns, max(ts) AS last_seen,
                count(DISTINCT session_id) AS sessions, round(avg(confidence), 4) AS avg_confidence
            FROM fact GROUP BY 1, 2 ORDER BY turns DESC, sessions DESC, 1, 2 LIMIT :limit)"""

    def query(store: Store, filters: Filters) -> list[Row]:
        from axctl.feedback.turn_signals import MEANINGS

        return [row | {"canonical_text": MEANINGS.get(row["label"])} for row in store.dicts(sql, filters)]

    return query


_REACTIONS = f"""
    SELECT analysis.*, reply_seq FROM turn_window
        CROSS JOIN turn_analysis AS analysis ON analysis.session_id = turn_window.session_id AND turn_seq = seq
    WHERE polarity IN ('accept', 'revise', 'reject') AND reply_seq NOT NULL AND {in_scope("analysis")}"""

_LATEST_REACTIONS = f"""
    SELECT ts, polarity, act, signal_label AS signal, confidence, session_id AS session, turn_seq AS user_seq,
        {turn_text("fact.session_id", "turn_seq")} AS user_text, reply_seq AS assistant_seq,
        {turn_text("fact.session_id", "reply_seq")} AS assistant_text
    FROM ({_REACTIONS} ORDER BY analysis.ts DESC, analysis.session_id, turn_seq DESC LIMIT :limit) AS fact"""

_REACTION_THEMES = f"""
    WITH fact AS MATERIALIZED ({_REACTIONS})
    SELECT *, {examples("signal_label = label", 3)} AS examples FROM (
        SELECT signal_kind AS kind, signal_label AS label, count(*) AS reactions, max(ts) AS last_seen,
            sum(polarity = 'accept') AS accept, sum(polarity = 'revise') AS revise, sum(polarity = 'reject') AS reject,
            count(DISTINCT session_id) AS sessions
        FROM fact GROUP BY 1, 2 ORDER BY reactions DESC, sessions DESC, 1, 2 LIMIT :limit)"""

_EVENTS = f"FROM classifier_result WHERE classifier_key = 'reaction-event' AND {in_scope('classifier_result')}"
_REACTION_EVENTS = f"""
    SELECT event.*, label AS reaction_type, event.session_id AS session, substr(text, 1, {TEXT_LENGTH}) AS user_text,
        {turn_text("event.session_id", "reply_seq")} AS assistant_text, ({failures_before("turn_window", 1)}) AS context
    FROM (SELECT * {_EVENTS} ORDER BY ts DESC, turn_id LIMIT :limit) AS event
        CROSS JOIN turn_window ON turn_window.id = turn_id AND turn_window.session_id = event.session_id
    ORDER BY event.ts DESC, turn_id"""

_REACTION_EVENT_THEMES = f"""
    SELECT label AS reaction_type, target, durability, count(*) AS events, count(DISTINCT session_id) AS sessions,
        round(avg(confidence), 4) AS avg_confidence, max(ts) AS last_seen
    {_EVENTS} GROUP BY 1, 2, 3 ORDER BY events DESC, sessions DESC, 1, 2, 3 LIMIT :limit"""

_NO_REACTION = "No human turn approved, corrected or redirected an agent."

VIEWS = (
    Insight(
        "user-language",
        "Which phrases come with trouble?",
        "ngram n count sessions signal_count near_correction_count near_failed_tool_count near_edit_count "
        "near_verification_count first_seen last_seen",
        _user_language,
        "No phrase occurs twice in what you typed.",
    ),
    Insight(
        "message-signals",
        "Which meanings recur, from anyone?",
        "kind label canonical_text* turns sessions avg_confidence last_seen examples[]",
        _signals("true"),
        "No turn carries a signal that the rules know.",
    ),
    Insight(
        "feedback-language",
        "How does the user approve and correct?",
        "kind label canonical_text* turns sessions last_seen examples[]",
        _signals("speaker = 'user' AND signal_kind IN ('feedback', 'correction')"),
        _NO_REACTION,
    ),
    Insight(
        "reactions",
        "What did the user react to?",
        "ts polarity act signal confidence session user_seq* user_text* assistant_seq* assistant_text*",
        _LATEST_REACTIONS,
        _NO_REACTION,
    ),
    Insight(
        "reaction-themes",
        "Which reactions recur?",
        "kind label reactions sessions accept revise reject last_seen examples[]",
        _REACTION_THEMES,
        _NO_REACTION,
    ),
    Insight(
        "reaction-events",
        "What was each reaction about, and does it last?",
        "ts reaction_type target polarity durability confidence session turn_seq* user_text* assistant_text* context*",
        _REACTION_EVENTS,
        _NO_REACTION,
    ),
    Insight(
        "reaction-event-themes",
        "Which reaction events recur?",
        "reaction_type target durability events sessions avg_confidence last_seen",
        _REACTION_EVENT_THEMES,
        _NO_REACTION,
    ),
)
