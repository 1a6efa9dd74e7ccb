-- Something that cost a session effort.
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
