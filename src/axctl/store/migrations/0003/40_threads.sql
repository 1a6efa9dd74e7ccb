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
    -- The branch changed under the session, and none of its own calls names it.
    has_drifted INTEGER NOT NULL,
    PRIMARY KEY (session_id, first_seq)
) WITHOUT ROWID;
CREATE INDEX stretch_by_branch ON stretch (branch, ended_at);
CREATE INDEX stretch_by_end ON stretch (ended_at);

-- Two sessions at once in one checkout share its branch. It is the work only of the one that went there.
CREATE VIEW own_stretch AS
SELECT stretch.*, repository_id FROM stretch JOIN session ON id = session_id
WHERE NOT has_drifted OR NOT EXISTS (
    SELECT 1 FROM stretch AS other JOIN session AS theirs ON theirs.id = other.session_id
    WHERE other.branch = stretch.branch AND NOT other.has_drifted AND theirs.checkout_id = session.checkout_id
        AND theirs.started_at < stretch.ended_at AND other.ended_at > stretch.started_at);
