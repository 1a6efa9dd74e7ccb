-- An installed skill or slash command.
CREATE TABLE skill (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    scope TEXT NOT NULL,
    repository_id TEXT,
    path TEXT NOT NULL,
    -- live, parked or orphan.
    status TEXT NOT NULL,
    description TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX skill_by_name ON skill (name);

CREATE VIEW skill_invocation AS SELECT id, session_id, ts, turn_seq, name, invoked_by, failed FROM skill_use;
