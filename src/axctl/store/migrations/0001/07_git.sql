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
