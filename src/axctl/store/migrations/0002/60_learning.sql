-- What `ax learn` has had an answer about: a turn, a group of failures, an instruction file's text, a lesson.
CREATE TABLE learn_done (step TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (step, key)) WITHOUT ROWID;

-- A request that waits for its answer. `subject` is JSON that names what it is about, and holds no transcript text.
CREATE TABLE learn_request (name TEXT PRIMARY KEY, repository_id TEXT NOT NULL, step TEXT NOT NULL, subject TEXT NOT NULL);

-- A possible wish. It becomes a lesson, or waits to be said again. `is_new` until a merging round has weighed it.
CREATE TABLE learn_note (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository_id TEXT NOT NULL,
    text TEXT NOT NULL,
    is_new INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE learn_note_quote (
    note_id INTEGER NOT NULL,
    session_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    quote TEXT NOT NULL,
    PRIMARY KEY (note_id, turn_id)
);
CREATE TRIGGER note_unsupported AFTER DELETE ON learn_note_quote
WHEN NOT EXISTS (SELECT 1 FROM learn_note_quote WHERE note_id = old.note_id)
BEGIN DELETE FROM learn_note WHERE id = old.note_id; END;

-- How a wish stands to a line of an instruction file (states, contradicts) or to an earlier wish (overrides).
CREATE TABLE wish_link (
    lesson_id TEXT NOT NULL,
    relation TEXT NOT NULL,
    text TEXT NOT NULL,
    path TEXT,
    line INTEGER,
    other_id TEXT,
    PRIMARY KEY (lesson_id, relation)
);

-- The turns in which a model found a mined wish said again. Mining replaces such a lesson's own evidence.
CREATE TABLE wish_restatement (
    lesson_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    turn_id TEXT NOT NULL,
    PRIMARY KEY (lesson_id, turn_id)
);
