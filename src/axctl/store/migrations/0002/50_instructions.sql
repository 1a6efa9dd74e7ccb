-- A finding of `ax instructions` that was mended, with what it takes to undo that.
CREATE TABLE instruction_fix (
    row INTEGER PRIMARY KEY,
    finding_id TEXT NOT NULL,
    root TEXT NOT NULL,
    made_at TEXT NOT NULL,
    description TEXT NOT NULL,
    -- A JSON list of [path, the lines as they were or null for a new file, the lines as they became].
    edits TEXT NOT NULL,
    -- The lesson that it enforced, and whether that had been accepted before.
    lesson_id TEXT,
    was_accepted INTEGER NOT NULL DEFAULT 0
);
