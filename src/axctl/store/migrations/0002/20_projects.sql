-- Null for a checkout that was seen on the disk. Else why it is taken to belong where it does: `merge` when the user
-- said so, or the name of a rule in sessions/projects/inference.py.
ALTER TABLE checkout ADD COLUMN evidence TEXT;
UPDATE checkout SET evidence = 'folder' WHERE repository_id IN (SELECT id FROM repository WHERE is_workspace);
CREATE INDEX checkout_by_repository ON checkout (repository_id);
CREATE INDEX session_by_directory ON session (cwd);

-- Every directory in which something ran, as the transcript spells it.
CREATE TABLE directory (path TEXT PRIMARY KEY, checkout_id TEXT, repository_id TEXT) WITHOUT ROWID;

-- The calls that ran somewhere else than where their session started.
CREATE TABLE call_directory (
    session_id TEXT NOT NULL,
    call_id TEXT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (session_id, call_id)
) WITHOUT ROWID;

-- The repository that such a call worked in, where it has one. Any other call belongs to its session's.
CREATE VIEW call_repository AS
SELECT session_id, call_id, repository_id FROM call_directory JOIN directory USING (path)
JOIN repository ON repository.id = repository_id WHERE NOT is_workspace;

-- What a transcript shows about a directory's repository (sessions/projects/clues.py).
CREATE TABLE project_clue (
    session_id TEXT NOT NULL,
    directory TEXT NOT NULL,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session_id, directory, kind, value)
) WITHOUT ROWID;

-- Ids that were given up when two repositories became one. `taken` is what undoing the user's merge needs, as JSON.
CREATE TABLE repository_move (old_id TEXT PRIMARY KEY, new_id TEXT NOT NULL, name TEXT NOT NULL, taken TEXT);

-- 1 while sessions have yet to follow a change in the checkouts.
INSERT INTO counter VALUES ('checkouts_changed', 0);
CREATE TRIGGER checkout_added AFTER INSERT ON checkout
BEGIN UPDATE counter SET value = 1 WHERE name = 'checkouts_changed'; END;
CREATE TRIGGER checkout_moved AFTER UPDATE OF repository_id ON checkout WHEN new.repository_id != old.repository_id
BEGIN UPDATE counter SET value = 1 WHERE name = 'checkouts_changed'; END;
CREATE TRIGGER checkout_removed AFTER DELETE ON checkout
BEGIN UPDATE counter SET value = 1 WHERE name = 'checkouts_changed'; END;
