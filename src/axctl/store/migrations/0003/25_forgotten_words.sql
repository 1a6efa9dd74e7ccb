-- Forgetting a session used to leave the lessons that quoted it. Those that the user has in force stay.
CREATE TEMP TABLE orphan AS
SELECT id FROM lesson
WHERE EXISTS (SELECT 1 FROM forgotten) AND kind IN ('wish', 'cause') AND origin = 'local'
    AND (mined_by NOT NULL OR author IN ('model', 'agent') AND sessions > 0)
    AND id NOT IN (SELECT lesson_id FROM lesson_hit)
    AND id NOT IN (SELECT lesson_id FROM decision JOIN file_edit ON decision_id = decision.id)
    AND id NOT IN (
        SELECT lesson_id FROM decision AS wanted
        WHERE undone_at IS NULL AND entry ->> 'verb' IN ('accept', 'write', 'enforce', 'trial') AND 'mute' IS NOT (
            SELECT entry ->> 'verb' FROM decision WHERE lesson_id = wanted.lesson_id AND undone_at IS NULL
                AND repository_id = wanted.repository_id AND entry ->> 'verb' IN ('mute', 'restore') ORDER BY seq DESC));

DELETE FROM experiment WHERE id IN (SELECT id FROM decision WHERE lesson_id IN temp.orphan);
DELETE FROM decision WHERE lesson_id IN temp.orphan;
DELETE FROM wish_link WHERE lesson_id IN temp.orphan OR other_id IN temp.orphan;
DELETE FROM lesson_alias WHERE lesson_id IN temp.orphan;
DELETE FROM lesson_retro WHERE lesson_id IN temp.orphan;
DELETE FROM lesson WHERE id IN temp.orphan;
INSERT OR REPLACE INTO counter SELECT 'has_traces', 1 FROM temp.orphan LIMIT 1;
DROP TABLE temp.orphan;
