-- Something that cost a session effort. The `signals` stage owns the rows whose `source` is `rules`.
CREATE TABLE friction (
    session_id TEXT NOT NULL,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER,
    kind TEXT NOT NULL,
    target TEXT,
    text TEXT NOT NULL,
    confidence REAL NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (session_id, id)
);

-- The technical finding in a failed call.
CREATE VIEW diagnostic AS
SELECT session_id, id, ts, turn_seq, coalesce(check_kind, 'tool_failure') AS kind, command, exit_code, signature,
    substr(output, 1, 500) AS excerpt, duration_ms
FROM tool_call WHERE status IN ('error', 'blocked') AND outcome NOT IN ('guardrail', 'search_miss');

-- Claude Code's own report on a session: a model's opinion.
CREATE TABLE insight (session_id TEXT PRIMARY KEY, goal TEXT, outcome TEXT, summary TEXT);

-- Calls that went wrong, a fork's copies included: what a human turn may be reacting to.
CREATE VIEW tool_failure AS
SELECT session_id, id, ts, turn_seq, seq, coalesce(command_norm, name) || ': ' || coalesce(signature, '') AS summary
FROM tool_call_row WHERE status IN ('error', 'blocked') AND outcome NOT IN ('guardrail', 'search_miss');

CREATE INDEX tool_call_trouble ON tool_call_row (session_id, turn_seq, seq)
    WHERE status IN ('error', 'blocked') OR status = 'rejected';
CREATE INDEX tool_call_checks ON tool_call_row (session_id) WHERE check_kind NOT NULL;
CREATE INDEX turn_by_human ON turn_row (session_id, seq) WHERE kind = 'human';

-- Each human turn, with where the last one was (`since_seq`) and where the assistant last spoke (`reply_seq`).
CREATE VIEW turn_window AS
SELECT session_id, id, ts, seq, intent, cue, text,
    coalesce((SELECT max(seq) FROM turn_row
        WHERE session_id = turn.session_id AND kind = 'human' AND seq < turn.seq), -1) AS since_seq,
    (SELECT seq FROM turn_row WHERE session_id = turn.session_id AND intent = 'assistant' AND seq < turn.seq
        ORDER BY seq DESC LIMIT 1) AS reply_seq
FROM turn WHERE kind = 'human';

-- What each human turn does, and each assistant turn that shows a signal (rules/turn_signals.py).
CREATE TABLE turn_analysis (
    session_id TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    ts TEXT,
    speaker TEXT NOT NULL,
    act TEXT NOT NULL,
    polarity TEXT NOT NULL,
    confidence REAL NOT NULL,
    signal_kind TEXT,
    signal_label TEXT,
    PRIMARY KEY (session_id, turn_seq)
) WITHOUT ROWID;

-- What the classifiers' rules said. Read `classifier_result`, in which reviews override them.
CREATE TABLE rule_result (
    session_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    ts TEXT,
    classifier_key TEXT NOT NULL,
    classifier_version INTEGER NOT NULL,
    label TEXT NOT NULL,
    target TEXT NOT NULL,
    polarity TEXT NOT NULL,
    durability TEXT NOT NULL,
    confidence REAL NOT NULL,
    -- The words that matched.
    evidence TEXT NOT NULL,
    -- A JSON list of what else the rule saw, such as `use:uv`, `avoid:pip` and `after_tool_failure`.
    signals TEXT NOT NULL,
    PRIMARY KEY (session_id, turn_id, classifier_key)
) WITHOUT ROWID;

CREATE TABLE classifier_run (classifier_key TEXT PRIMARY KEY, ts TEXT NOT NULL);

-- A judgment on one turn. `status` is pending, accepted, revised or rejected.
CREATE TABLE label_review (
    turn_id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    status TEXT NOT NULL,
    classifier_key TEXT,
    label TEXT,
    target TEXT,
    polarity TEXT,
    durability TEXT,
    rationale TEXT NOT NULL
);

-- A reviewed turn keeps only other classifiers' results that agree with the review. A review has no version.
CREATE VIEW classifier_result AS
SELECT rule_result.* FROM rule_result LEFT JOIN label_review AS review USING (turn_id)
WHERE coalesce(review.status, 'pending') = 'pending'
    OR (review.status != 'rejected' AND review.label = rule_result.label
        AND review.classifier_key != rule_result.classifier_key)
UNION ALL
SELECT turn.session_id, turn.id, turn.seq, turn.ts, classifier_key, NULL, label, target, polarity, durability, 1.0,
    rationale, '["reviewed"]'
FROM label_review CROSS JOIN turn ON turn.id = turn_id WHERE status IN ('accepted', 'revised') AND label NOT NULL;

-- Results that should change the user's setup, with the change. Those of one `candidate_id` say the same thing.
CREATE VIEW harness_fact AS
SELECT *, CASE proposed_layer
        WHEN 'verification' THEN 'add_verification_gate' WHEN 'environment' THEN 'record_environment_preference'
        WHEN 'representation' THEN 'add_context_guardrail' WHEN 'guidance' THEN 'record_guidance'
        ELSE 'review_pattern' END AS proposed_action
FROM (SELECT *, concat_ws(':', classifier_key, target, durability) AS candidate_id, CASE
        WHEN label = 'verification_request' OR target = 'verification' THEN 'verification'
        WHEN target IN ('tooling_preference', 'dev_environment', 'environment_setup') THEN 'environment'
        WHEN label = 'correction' THEN 'representation'
        WHEN label = 'direction' OR durability IN ('repo_preference', 'global_preference') THEN 'guidance'
        ELSE 'triage' END AS proposed_layer
    FROM classifier_result
    WHERE label IN ('correction', 'direction', 'verification_request')
        OR durability IN ('repo_preference', 'global_preference'));

-- Top-level sessions that changed code and ran no check after it. Subagents' edits and checks count.
CREATE TABLE verification_gap (
    session_id TEXT PRIMARY KEY,
    edits INTEGER NOT NULL,
    verification_commands INTEGER NOT NULL,
    -- never or not_after_last_edit.
    gap TEXT NOT NULL
);

-- What `session_health` needs beyond the session's own row. Token counters are null when the harness kept none.
CREATE TABLE session_load (
    session_id TEXT PRIMARY KEY,
    subagent_dispatches INTEGER NOT NULL,
    plan_snapshots INTEGER NOT NULL,
    was_auto_compacted INTEGER NOT NULL,
    prompt_tokens INTEGER,
    completion_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    estimated_tokens INTEGER NOT NULL,
    peak_context INTEGER NOT NULL
);

CREATE VIEW session_health AS
SELECT session_id, source, model, relation, repository_id, started_at, ended_at, turns, user_turns, assistant_turns,
    tool_calls, tool_errors, corrections AS user_corrections, interruptions, subagent_dispatches, plan_snapshots,
    compactions, prompt_tokens, completion_tokens, cache_read_tokens, cache_write_tokens, estimated_tokens,
    1.0 * cache_read_tokens / prompt_tokens AS cache_read_ratio,
    1.0 * cache_write_tokens / prompt_tokens AS cache_creation_ratio, peak_context,
    CASE WHEN NOT estimated_tokens THEN 'unknown'
        WHEN was_auto_compacted OR peak_context >= 0.6 * coalesce(context_window, 200000) THEN 'high'
        WHEN peak_context >= 0.2 * coalesce(context_window, 200000) THEN 'medium'
        ELSE 'low' END AS context_pressure,
    label AS task_label
FROM session_load JOIN session ON id = session_id;

-- Git's commits. Where git has none, as when the clone is gone, those that sessions' own commands printed stand in,
-- with a `session_id`. Of those with one subject the first is kept: the rest are amends and rebases.
CREATE VIEW known_commit AS
SELECT repository_id, sha, ts, subject, body, NULL AS session_id FROM git_commit
UNION ALL
SELECT repository_id, sha, min(ts), subject, '', session_id FROM reported_commit JOIN session ON id = session_id
WHERE subject NOT NULL AND ts NOT NULL AND repository_id NOT NULL
    AND NOT EXISTS (SELECT 1 FROM git_commit WHERE repository_id = session.repository_id)
GROUP BY repository_id, subject;

CREATE TABLE commit_kind (
    repository_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    ts TEXT NOT NULL,
    subject TEXT NOT NULL,
    kind TEXT NOT NULL,
    confidence TEXT NOT NULL,
    PRIMARY KEY (repository_id, sha)
) WITHOUT ROWID;

-- A fix or revert, and the commit that made it necessary. `ts` is the fix's; `overlap_files` is a JSON list.
CREATE TABLE fix_chain (
    repository_id TEXT NOT NULL,
    fix_sha TEXT NOT NULL,
    feature_sha TEXT NOT NULL,
    ts TEXT NOT NULL,
    days_between REAL NOT NULL,
    confidence TEXT NOT NULL,
    overlap_count INTEGER NOT NULL,
    overlap_files TEXT NOT NULL,
    PRIMARY KEY (repository_id, fix_sha)
);

-- A directory where fix chains gather. `files` (the most fixed) and `fix_shas` are JSON lists.
-- Its proposal has the trigger `fix-chain:<directory>`.
CREATE TABLE skill_candidate (
    id TEXT PRIMARY KEY,
    repository_id TEXT NOT NULL,
    directory TEXT NOT NULL,
    name TEXT NOT NULL,
    trigger_pattern TEXT NOT NULL,
    suspected_gap TEXT NOT NULL,
    proposed_behavior TEXT NOT NULL,
    expected_impact TEXT NOT NULL,
    confidence TEXT NOT NULL,
    fix_chain_count INTEGER NOT NULL,
    files TEXT NOT NULL,
    fix_shas TEXT NOT NULL,
    last_seen TEXT NOT NULL
);
