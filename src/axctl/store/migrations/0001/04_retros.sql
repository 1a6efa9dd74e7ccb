-- A session's current retro. The session may not have been ingested yet.
CREATE TABLE retro (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL,
    tried TEXT NOT NULL,
    worked TEXT,
    failed TEXT,
    next TEXT,
    cwd TEXT,
    parent_id TEXT,
    proposals TEXT NOT NULL,
    facts TEXT NOT NULL,
    deliverable TEXT NOT NULL
);
CREATE VIRTUAL TABLE retro_search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER retro_removed AFTER DELETE ON retro BEGIN DELETE FROM retro_search WHERE rowid = old.row; END;

-- What hooks wrote to their journals (store/journal.py). `data` is the whole event, as JSON.
CREATE TABLE journal_event (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    ts TEXT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX journal_event_by_session ON journal_event (session_id, kind);
CREATE INDEX journal_event_by_kind ON journal_event (kind, ts);

CREATE TABLE journal_mark (name TEXT PRIMARY KEY, size INTEGER NOT NULL);

-- One row per item that a hook gave to a session. `route` is start, failure or guard.
CREATE VIEW delivery AS
SELECT event.session_id, event.ts, event.data ->> 'route' AS route, item.value AS item_id
FROM journal_event AS event, json_each(event.data, '$.items') AS item
WHERE event.kind = 'delivery';

-- `arm` is given or withheld.
CREATE VIEW trial_assignment AS
SELECT session_id, data ->> 'experiment_id' AS experiment_id, data ->> 'arm' AS arm, min(ts) AS ts
FROM journal_event WHERE kind = 'assignment' GROUP BY 1, 2;

-- The briefs written for reviewers, so that each can be marked completed.
CREATE TABLE retro_brief (session_id TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (session_id, path));
