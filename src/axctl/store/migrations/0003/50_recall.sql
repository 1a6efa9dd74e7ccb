-- Calls whose result is a subagent's report that no transcript of the subagent holds (memory/recall/stage.py).
CREATE TABLE subagent_report (
    session_id TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    call_id TEXT NOT NULL,
    PRIMARY KEY (session_id, turn_seq, call_id)
) WITHOUT ROWID;

DROP VIEW turn_words;
-- What a search finds in a turn: its text, unless the harness wrote that, and the plans and reports that it holds.
CREATE VIEW turn_words AS
SELECT row, concat_ws(char(10),
    iif(kind IN ('control', 'interruption', 'skill_context', 'system_context', 'wrapper_instruction'), NULL, text),
    (SELECT group_concat(plan_row.text, char(10)) FROM plan_row
        WHERE plan_row.session_id = turn_row.session_id AND turn_seq = seq),
    (SELECT group_concat(call.output, char(10)) FROM subagent_report AS report
        CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = report.session_id
        WHERE report.session_id = turn_row.session_id AND report.turn_seq = turn_row.seq)) AS text
FROM turn_row;

CREATE TRIGGER report_added AFTER INSERT ON subagent_report
BEGIN INSERT INTO turn_to_index SELECT row FROM turn_row WHERE session_id = new.session_id AND seq = new.turn_seq; END;
CREATE TRIGGER report_removed AFTER DELETE ON subagent_report
BEGIN
    DELETE FROM turn_search WHERE rowid IN (SELECT row FROM turn_row WHERE session_id = old.session_id AND seq = old.turn_seq);
    INSERT INTO turn_to_index SELECT row FROM turn_row WHERE session_id = old.session_id AND seq = old.turn_seq;
END;
CREATE TRIGGER report_changed AFTER UPDATE OF output ON tool_call_row
WHEN new.kind IN ('spawn', 'other') AND new.output != old.output
BEGIN INSERT INTO turn_to_index SELECT row FROM turn_row WHERE session_id = new.session_id AND seq = new.turn_seq; END;

-- The next ingest indexes again the text that is folded otherwise now.
INSERT INTO stage_mark SELECT 'folding', 0, 0 WHERE EXISTS (SELECT 1 FROM session);
