-- The versions of the rules that made a session's derived fields (ingest/replay.py).
ALTER TABLE session ADD COLUMN folded_by TEXT NOT NULL DEFAULT '';
CREATE INDEX session_by_fold ON session (folded_by);

-- The next ingest cleans what older rules let through (store/cleaning.py).
INSERT INTO stage_mark SELECT 'redaction', 1, 0 WHERE EXISTS (SELECT 1 FROM session UNION ALL SELECT 1 FROM retro);

-- One row. `read_at` is when every harness's transcripts were last read, `revision` the last that every stage has
-- seen, and `error` why the latest ingest failed.
CREATE TABLE ingest_mark (read_at TEXT, revision INTEGER NOT NULL, error TEXT);
INSERT INTO ingest_mark VALUES (NULL, 0, NULL);
