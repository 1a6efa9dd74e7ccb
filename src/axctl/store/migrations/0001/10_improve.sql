CREATE TABLE proposal (
    id TEXT PRIMARY KEY,
    form TEXT NOT NULL,
    -- open, accepted, rejected or superseded.
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    -- Null for global scope.
    repository_id TEXT,
    -- What says that a session had the problem (loop/exposure.py). For a lesson, `lesson:<id>`.
    trigger TEXT,
    hypothesis TEXT NOT NULL DEFAULT '',
    -- The rule that derived it, such as `lesson` or `correction`; `retro_entry` and `plan` are an agent's.
    pattern TEXT NOT NULL DEFAULT 'plan',
    frequency INTEGER NOT NULL DEFAULT 1,
    confidence TEXT NOT NULL DEFAULT 'low',
    first_seen TEXT,
    last_seen TEXT,
    reject_reason TEXT,
    -- These three are JSON. `harnesses` has the most affected first.
    payload TEXT NOT NULL DEFAULT '{}',
    harnesses TEXT NOT NULL DEFAULT '[]',
    evidence TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX proposal_by_trigger ON proposal (trigger);

-- The branches on which a session edited its repository's files.
CREATE TABLE edit_branch (session_id TEXT NOT NULL, branch TEXT NOT NULL, PRIMARY KEY (session_id, branch)) WITHOUT ROWID;

-- A proposal has one, and a second when a trial that it won is made permanent.
CREATE TABLE experiment (
    id TEXT PRIMARY KEY,
    proposal_id TEXT NOT NULL,
    -- task, scaffold, trial or guard.
    mode TEXT NOT NULL,
    -- task_emitted, applied or removed.
    state TEXT NOT NULL,
    accepted_at TEXT NOT NULL,
    applied_at TEXT,
    locked_verdict TEXT,
    locked_at TEXT,
    locked_suggestion TEXT,
    note TEXT,
    task_path TEXT,
    -- Where the change is meant to go, and then where its marker was found.
    artifact_path TEXT,
    -- Of the marked text when applied; null for a file that never had a marker.
    artifact_hash TEXT,
    is_edited INTEGER NOT NULL DEFAULT 0,
    -- The harnesses that read the artifact, as JSON; empty for all.
    readers TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX experiment_by_proposal ON experiment (proposal_id);

-- A session in which an experiment's problem could have occurred.
CREATE TABLE opportunity (
    experiment_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    -- baseline (before, or the withheld arm) or after (the given arm).
    side TEXT NOT NULL,
    started_at TEXT NOT NULL,
    occurrences INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    PRIMARY KEY (experiment_id, session_id)
) WITHOUT ROWID;

CREATE TABLE checkpoint (
    experiment_id TEXT NOT NULL,
    size INTEGER NOT NULL,
    suggestion TEXT NOT NULL,
    -- The whole of loop.model.Checkpoint, as JSON.
    data TEXT NOT NULL,
    PRIMARY KEY (experiment_id, size)
);

-- Unlocked experiments that have a suggestion for the user to act on.
CREATE VIEW verdict_due AS
SELECT id AS experiment_id, proposal_id FROM experiment
WHERE locked_verdict IS NULL AND state = 'applied' AND (
    SELECT suggestion != 'inconclusive' OR size = 30 FROM checkpoint
    WHERE experiment_id = experiment.id ORDER BY size DESC LIMIT 1);
