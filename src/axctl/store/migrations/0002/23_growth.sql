-- An ingest of one changed file must not read a row for every session.
CREATE INDEX unit_stamps ON unit (source, parser_version, key, stamp, path);
CREATE INDEX session_by_checkout ON session (checkout_id, ended_at);
CREATE INDEX retro_authored ON retro (session_id, created_at) WHERE source != 'heuristic';

-- How likely each mined lesson's mistake was to recur, when lessons were last mined.
CREATE TABLE lesson_likelihood (lesson_id TEXT PRIMARY KEY, likelihood REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX retro_deliverable ON retro (created_at) WHERE deliverable != '[]';
