-- Each named failure of a failed command (memory/failures/hits.py).
CREATE TABLE failure_hit (
    session_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    name TEXT NOT NULL,
    -- test, diagnostic or error.
    kind TEXT NOT NULL,
    file TEXT,
    ts TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    -- The last turn that the run is charged for, and how many names share that cost.
    until_seq INTEGER NOT NULL,
    names INTEGER NOT NULL,
    -- The commands that may have failed, as JSON (memory/failures/runs.py).
    runs TEXT NOT NULL,
    -- Neither the top-level session nor a subagent of it had edited anything.
    is_before_edits INTEGER NOT NULL,
    -- They had edited this very test, or the file with the diagnostic.
    is_own_work INTEGER NOT NULL,
    -- The error only says that a word of the command was wrong.
    is_slip INTEGER NOT NULL,
    PRIMARY KEY (session_id, call_id, name)
) WITHOUT ROWID;
CREATE INDEX failure_hit_by_time ON failure_hit (ts);

-- Each green check, and each other command that worked after it had failed in the same session.
CREATE TABLE passed_run (
    session_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    ts TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    runs TEXT NOT NULL,
    PRIMARY KEY (session_id, call_id)
) WITHOUT ROWID;
CREATE INDEX passed_run_by_time ON passed_run (ts);
