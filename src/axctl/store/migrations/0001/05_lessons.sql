CREATE TABLE lesson (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- repository, global or machine. `repository_id` is where it was first seen.
    scope TEXT NOT NULL,
    repository_id TEXT,
    -- Set when only one harness has the problem, as with its sandbox.
    harness TEXT,
    -- Equal for the same lesson in any repository and on any machine.
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    mistake TEXT NOT NULL,
    fix TEXT,
    error TEXT NOT NULL,
    -- How to recognise the mistake in a call (rules/triggers.py), as JSON.
    trigger TEXT NOT NULL,
    -- Why the fix is delivered only once accepted.
    risk TEXT,
    sessions INTEGER NOT NULL,
    occurrences INTEGER NOT NULL,
    fix_pairs INTEGER NOT NULL,
    cost_calls INTEGER NOT NULL,
    cost_seconds REAL,
    cost_usd REAL,
    first_seen TEXT,
    last_seen TEXT,
    retired_reason TEXT,
    -- The instruction line that recommends the failing form.
    blame_path TEXT,
    blame_line INTEGER,
    blame_text TEXT
);

-- Each time that a session made the mistake.
CREATE TABLE lesson_hit (
    lesson_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    mistake_id TEXT NOT NULL,
    root_id TEXT NOT NULL,
    repository_id TEXT,
    ts TEXT,
    cost_usd REAL,
    PRIMARY KEY (lesson_id, session_id, mistake_id)
) WITHOUT ROWID;
CREATE INDEX lesson_hit_by_root ON lesson_hit (root_id);
