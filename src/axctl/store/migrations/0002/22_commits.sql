-- A command that made a commit without printing its sha.
CREATE TABLE quiet_commit (session_id TEXT NOT NULL, ts TEXT NOT NULL, ended_at TEXT NOT NULL, command TEXT NOT NULL);
CREATE INDEX quiet_commit_by_session ON quiet_commit (session_id);
CREATE INDEX quiet_commit_by_end ON quiet_commit (ended_at);

CREATE INDEX reported_commit_by_subject ON reported_commit (subject);
CREATE INDEX session_by_end ON session (ended_at);
