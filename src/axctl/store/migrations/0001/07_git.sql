CREATE TABLE git_commit (
    repository_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    parent_sha TEXT,
    -- The author time.
    ts TEXT NOT NULL,
    author_email TEXT,
    subject TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (repository_id, sha)
);
CREATE INDEX git_commit_by_time ON git_commit (repository_id, ts);

CREATE TABLE commit_file (
    repository_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    file TEXT NOT NULL,
    additions INTEGER,
    deletions INTEGER,
    PRIMARY KEY (repository_id, sha, file)
) WITHOUT ROWID;
CREATE INDEX commit_file_by_file ON commit_file (repository_id, file);

-- `evidence` is command, files or time; `confidence` is high, medium or low. Low links count in no score.
CREATE TABLE produced (
    session_id TEXT NOT NULL,
    repository_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    evidence TEXT NOT NULL,
    confidence TEXT NOT NULL,
    PRIMARY KEY (session_id, repository_id, sha)
) WITHOUT ROWID;
CREATE INDEX produced_by_commit ON produced (repository_id, sha);

-- A commit that a session's own git command printed. `sha` is as short as git printed it.
-- With no `subject`, the sha merely occurred in the output, and counts only for a commit made while the command ran.
CREATE TABLE reported_commit (
    session_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    branch TEXT,
    subject TEXT,
    -- When the command began and ended.
    ts TEXT,
    ended_at TEXT,
    -- The author time, once the commit has been seen. An amend or a rebase keeps it.
    authored_at TEXT,
    PRIMARY KEY (session_id, sha)
) WITHOUT ROWID;

-- A git directory, as it was last read. The row outlives the directory, and so keeps its commits in the graph.
CREATE TABLE clone (
    directory TEXT PRIMARY KEY,
    repository_id TEXT NOT NULL,
    stamp TEXT NOT NULL,
    -- How far back its history was read.
    since TEXT NOT NULL,
    user_email TEXT,
    -- The commits on its branches, as a JSON list.
    shas TEXT NOT NULL
);

-- The checkout whose reflog says that a commit was made there.
CREATE TABLE commit_origin (
    repository_id TEXT NOT NULL,
    sha TEXT NOT NULL,
    checkout_id TEXT NOT NULL,
    PRIMARY KEY (repository_id, sha)
) WITHOUT ROWID;

CREATE INDEX reported_commit_by_sha ON reported_commit (sha);
CREATE INDEX git_commit_by_sha ON git_commit (sha);

-- The author times of commits that have been read, but not yet linked to sessions.
CREATE TABLE commit_to_link (repository_id TEXT NOT NULL, ts TEXT NOT NULL, PRIMARY KEY (repository_id, ts)) WITHOUT ROWID;
