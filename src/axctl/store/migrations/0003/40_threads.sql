-- A run of a session's turns that is about one branch (memory/handoff/stretches.py).
CREATE TABLE stretch (
    session_id TEXT NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    branch TEXT,
    started_at TEXT,
    ended_at TEXT,
    -- The session that this one carries on: as a fork, from its plan, or from its handoff.
    continues TEXT,
    PRIMARY KEY (session_id, first_seq)
) WITHOUT ROWID;
CREATE INDEX stretch_by_branch ON stretch (branch, ended_at);
CREATE INDEX stretch_by_end ON stretch (ended_at);
