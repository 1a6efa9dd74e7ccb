-- The indexes hold no text of their own; their rowid is the `row` of a turn or call.
CREATE VIRTUAL TABLE turn_search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE call_search USING fts5 (
    command, error, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);

-- Rows wait here to be indexed together: FTS5 flushes its buffer for every write made from a trigger.
CREATE TABLE turn_to_index (row INTEGER NOT NULL);
CREATE TABLE call_to_index (row INTEGER NOT NULL);

CREATE TRIGGER turn_added AFTER INSERT ON turn_row WHEN new.text != ''
BEGIN INSERT INTO turn_to_index VALUES (new.row); END;
CREATE TRIGGER turn_grown AFTER UPDATE OF text ON turn_row WHEN new.text != old.text
BEGIN INSERT INTO turn_to_index VALUES (new.row); END;
CREATE TRIGGER turn_removed AFTER DELETE ON turn_row WHEN old.text != ''
BEGIN DELETE FROM turn_search WHERE rowid = old.row; END;

CREATE TRIGGER call_added AFTER INSERT ON tool_call_row WHEN new.command IS NOT NULL OR new.status IN ('error', 'blocked')
BEGIN INSERT INTO call_to_index VALUES (new.row); END;
CREATE TRIGGER call_failed AFTER UPDATE OF status ON tool_call_row WHEN new.status IN ('error', 'blocked')
BEGIN INSERT INTO call_to_index VALUES (new.row); END;
CREATE TRIGGER call_removed AFTER DELETE ON tool_call_row WHEN old.command IS NOT NULL OR old.status IN ('error', 'blocked')
BEGIN DELETE FROM call_search WHERE rowid = old.row; END;

CREATE VIRTUAL TABLE commit_search USING fts5 (
    text, repository_id UNINDEXED, sha UNINDEXED, tokenize = 'porter unicode61 remove_diacritics 2'
);
