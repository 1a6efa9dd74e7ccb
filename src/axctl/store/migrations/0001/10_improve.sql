CREATE TABLE proposal (
    id TEXT PRIMARY KEY,
    form TEXT NOT NULL,
    -- open, accepted, rejected or superseded.
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    -- Null for global scope.
    repository_id TEXT,
    -- For a lesson, `lesson:<id>`.
    trigger TEXT
);

CREATE TABLE experiment (
    id TEXT PRIMARY KEY,
    proposal_id TEXT NOT NULL,
    -- task, scaffold, trial or guard.
    mode TEXT NOT NULL,
    -- task_emitted, applied or removed.
    state TEXT NOT NULL,
    accepted_at TEXT NOT NULL,
    applied_at TEXT,
    locked_verdict TEXT
);

-- Unlocked experiments that have a suggestion for the user to act on.
CREATE VIEW verdict_due AS SELECT id AS experiment_id, proposal_id FROM experiment WHERE locked_verdict IS NULL AND 0;
