-- A repository that has joined a team server. The row outlives leaving, so that a later purge finds its rows.
CREATE TABLE team_membership (
    repository_id TEXT PRIMARY KEY,
    -- The repository's name on the server: a hash of its remote, or of its first commit.
    key TEXT NOT NULL,
    -- The server that the user agreed to send to.
    server_id TEXT NOT NULL,
    machine TEXT NOT NULL,
    is_joined INTEGER NOT NULL,
    -- A server that has counted fewer has lost some.
    batches INTEGER NOT NULL DEFAULT 0,
    synced_at TEXT
);

-- What the server holds of each top-level session. The fingerprint is empty while a batch is on its way.
CREATE TABLE team_sent (
    repository_id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (repository_id, root_id)
) WITHOUT ROWID;

-- The team's lessons at the last sync: facts and counts, never a sentence. `data` is loop.team_lessons.TeamLesson.
CREATE TABLE team_lesson (
    repository_id TEXT NOT NULL,
    key TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (repository_id, key)
);

CREATE TABLE team_trial (
    repository_id TEXT NOT NULL,
    id TEXT NOT NULL,
    is_running INTEGER NOT NULL,
    PRIMARY KEY (repository_id, id)
);

-- `team` for a lesson that only the team's evidence supports.
ALTER TABLE lesson ADD COLUMN origin TEXT NOT NULL DEFAULT 'local';
