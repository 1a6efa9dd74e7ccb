-- The call that a person's words answer: one that they rejected, or a question.
ALTER TABLE turn_row ADD COLUMN replies_to TEXT;
-- Whether an edit made the file; NULL when the harness does not say.
ALTER TABLE file_use_row ADD COLUMN created INTEGER;

-- What a search finds in a turn: its text, unless the harness wrote that, and the plans that it holds.
CREATE VIEW turn_words AS
SELECT row, concat_ws(char(10),
    iif(kind IN ('control', 'interruption', 'skill_context', 'system_context', 'wrapper_instruction'), NULL, text),
    (SELECT group_concat(plan_row.text, char(10)) FROM plan_row
        WHERE plan_row.session_id = turn_row.session_id AND turn_seq = seq)) AS text
FROM turn_row;

DROP TRIGGER turn_grown;
CREATE TRIGGER turn_changed AFTER UPDATE OF text, kind ON turn_row WHEN new.text != old.text OR new.kind != old.kind
BEGIN DELETE FROM turn_search WHERE rowid = old.row; INSERT INTO turn_to_index VALUES (new.row); END;
DROP TRIGGER turn_removed;
CREATE TRIGGER turn_removed AFTER DELETE ON turn_row
BEGIN DELETE FROM turn_search WHERE rowid = old.row; END;
CREATE TRIGGER plan_added AFTER INSERT ON plan_row WHEN new.text NOT NULL
BEGIN INSERT INTO turn_to_index SELECT row FROM turn_row WHERE session_id = new.session_id AND seq = new.turn_seq; END;
CREATE TRIGGER plan_changed AFTER UPDATE OF text ON plan_row WHEN new.text IS NOT old.text
BEGIN INSERT INTO turn_to_index SELECT row FROM turn_row WHERE session_id = new.session_id AND seq = new.turn_seq; END;
CREATE TRIGGER command_changed AFTER UPDATE OF command ON tool_call_row WHEN new.command IS NOT old.command
BEGIN INSERT INTO call_to_index VALUES (new.row); END;

INSERT INTO turn_to_index
SELECT turn_row.row FROM plan_row JOIN turn_row USING (session_id) WHERE seq = turn_seq AND plan_row.text NOT NULL;
-- The next ingest mends these rows (sessions/mending.py), and names their sessions again.
INSERT INTO stage_mark SELECT 'mending', 0, 0 WHERE EXISTS (SELECT 1 FROM session);
