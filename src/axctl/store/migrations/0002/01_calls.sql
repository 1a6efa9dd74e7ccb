-- The table is made anew, because its long text has to stay last. Its indexes and triggers go with the old one.
CREATE TABLE old_tool_call AS SELECT * FROM tool_call_row;
DROP TABLE tool_call_row;
CREATE TABLE tool_call_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    native_id TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    exit_code INTEGER,
    ended_at TEXT,
    duration_ms INTEGER,
    finish_seq INTEGER,
    command_norm TEXT,
    check_kind TEXT,
    outcome TEXT,
    signature TEXT,
    -- red, green or unknown, for a call that ran a check.
    check_result TEXT,
    -- The one definition of a failure (shell/outcomes.py).
    is_failure INTEGER NOT NULL DEFAULT 0,
    -- In characters, before the output was cut.
    output_length INTEGER,
    target TEXT,
    cwd TEXT,
    command TEXT,
    input TEXT NOT NULL,
    output TEXT NOT NULL,
    UNIQUE (id, session_id)
);
INSERT INTO tool_call_row (is_failure, row, session_id, copied, id, ts, turn_seq, seq, native_id, name, kind, status, exit_code, ended_at, duration_ms,
    finish_seq, command_norm, check_kind, outcome, signature, target, cwd, command, input, output)
SELECT coalesce(status = 'error' AND outcome NOT IN ('guardrail', 'search_miss'), 0),
    row, session_id, copied, id, ts, turn_seq, seq, native_id, name, kind, status, exit_code, ended_at, duration_ms,
    finish_seq, command_norm, check_kind, outcome, signature, target, cwd, command, input, output
FROM old_tool_call;
DROP TABLE old_tool_call;

CREATE INDEX tool_call_by_session ON tool_call_row (session_id, seq);
CREATE INDEX tool_call_failures ON tool_call_row (session_id) WHERE is_failure;
CREATE INDEX tool_call_trouble ON tool_call_row (session_id, turn_seq, seq)
    WHERE is_failure OR status IN ('blocked', 'rejected');
CREATE INDEX tool_call_checks ON tool_call_row (session_id) WHERE check_kind NOT NULL;

CREATE TRIGGER call_added AFTER INSERT ON tool_call_row
WHEN new.command IS NOT NULL OR new.status IN ('error', 'blocked')
BEGIN INSERT INTO call_to_index VALUES (new.row); END;
CREATE TRIGGER call_failed AFTER UPDATE OF status, is_failure ON tool_call_row
WHEN new.status IN ('error', 'blocked') OR new.is_failure != old.is_failure
BEGIN INSERT INTO call_to_index VALUES (new.row); END;
CREATE TRIGGER call_removed AFTER DELETE ON tool_call_row
WHEN old.command IS NOT NULL OR old.status IN ('error', 'blocked')
BEGIN DELETE FROM call_search WHERE rowid = old.row; END;

DROP VIEW diagnostic;
-- The technical finding in a failed call.
CREATE VIEW diagnostic AS
SELECT session_id, id, ts, turn_seq, coalesce(check_kind, 'tool_failure') AS kind, command, exit_code, signature,
    substr(output, 1, 500) AS excerpt, duration_ms
FROM tool_call WHERE is_failure;

DROP VIEW tool_failure;
-- Calls that went wrong, a fork's copies included: what a human turn may be reacting to.
CREATE VIEW tool_failure AS
SELECT session_id, id, ts, turn_seq, seq, coalesce(command_norm, name) || ': ' || coalesce(signature, '') AS summary
FROM tool_call_row WHERE is_failure;
