-- The lesson is the only stored advice, and what the user does with one is an entry in one log.
ALTER TABLE lesson ADD COLUMN moment TEXT;
ALTER TABLE lesson ADD COLUMN artifact TEXT;
ALTER TABLE lesson ADD COLUMN measured_by TEXT;

-- `entry` is JSON (lessons/decisions.py). `repository_id` is empty for everywhere, and `lesson_id` for a mended file.
CREATE TABLE decision (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    lesson_id TEXT NOT NULL,
    repository_id TEXT NOT NULL,
    entry TEXT NOT NULL,
    made_at TEXT NOT NULL,
    -- The decision that brought this one about.
    cause_id TEXT,
    undone_at TEXT
);

-- What a decision put into a user's file, for as long as it is there (improve/file_edits.py).
CREATE TABLE file_edit (
    decision_id TEXT NOT NULL,
    path TEXT NOT NULL,
    was TEXT,
    became TEXT NOT NULL,
    marker TEXT,
    digest TEXT,
    PRIMARY KEY (decision_id, path)
);

-- The retros that say what a lesson says.
CREATE TABLE lesson_retro (
    lesson_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    ts TEXT,
    quote TEXT NOT NULL,
    PRIMARY KEY (lesson_id, session_id)
) WITHOUT ROWID;

-- The lesson that each proposal is. One that stood alone becomes a lesson under its own id.
CREATE TEMP TABLE former AS
SELECT proposal.*, coalesce(proposal.repository_id, '') AS place, lesson.id IS NULL AS stood_alone,
    coalesce(lesson.id, proposal.id) AS lesson_id,
    json_object('form', form, 'title', title, 'hypothesis', hypothesis, 'body', proposal.text,
        'confidence', confidence, 'payload', json(payload)) AS artifact
FROM proposal LEFT JOIN lesson ON pattern IN ('lesson', 'escalation') AND proposal.trigger = 'lesson:' || lesson.id
WHERE lesson.id NOT NULL OR status IN ('accepted', 'rejected') OR pattern IN ('plan', 'retro', 'retro_entry');

INSERT INTO lesson (id, kind, author, mined_by, scope, repository_id, key, text, mistake, fix, error, trigger, warning,
    sessions, occurrences, fix_pairs, cost_calls, first_seen, last_seen, created_at, retired_reason, artifact,
    measured_by)
SELECT id,
    CASE WHEN pattern IN ('plan', 'retro', 'retro_entry') THEN pattern WHEN pattern = 'correction' THEN 'wish' ELSE 'habit' END,
    iif(pattern IN ('plan', 'retro', 'retro_entry'), 'agent', 'mined'), iif(pattern = 'correction', 'corrections', NULL),
    iif(place = '', 'global', 'repository'), repository_id, iif(pattern = 'correction', coalesce(trigger, id), id),
    iif(form = 'guidance', text, title), '', payload ->> 'rule', '', '{}', payload ->> 'warning',
    frequency, frequency, 0, frequency, first_seen, last_seen, first_seen,
    iif(status = 'superseded', 'the history no longer shows it', NULL), artifact, trigger
FROM former WHERE stood_alone;

INSERT OR IGNORE INTO lesson_hit (lesson_id, session_id, mistake_id, root_id, repository_id, ts, cites, ref, quote)
SELECT former.id, coalesce(value ->> 'session_id', ''), coalesce(value ->> 'ref', value ->> 'session_id', ''),
    coalesce(value ->> 'session_id', ''), place, value ->> 'ts', value ->> 'kind', value ->> 'ref', value ->> 'quote'
FROM former, json_each(evidence) WHERE stood_alone AND value ->> 'kind' != 'experiment';

INSERT OR IGNORE INTO lesson_retro
SELECT lesson_id, value ->> 'ref', value ->> 'ts', value ->> 'quote'
FROM former, json_each(evidence) WHERE NOT stood_alone AND value ->> 'kind' = 'retro' AND value ->> 'ref' NOT NULL;

-- Markers in users' files, journals and scripts hold a proposal's id, or its hash alone.
INSERT OR IGNORE INTO lesson_alias
SELECT id, lesson_id FROM former WHERE NOT stood_alone
UNION ALL SELECT substr(id, length(form) + 2), lesson_id FROM former;

CREATE TEMP TABLE run AS
SELECT experiment.*, experiment.rowid AS number, lesson_id, place, stood_alone, form, text, payload, artifact,
    mode IN ('trial', 'guard') AND state = 'removed' AS is_ended
FROM experiment JOIN former ON former.id = proposal_id;

-- The check that was enforced, and the latest trial or guard, which was the one that served it.
CREATE TEMP TABLE held AS
SELECT made.*, (
    SELECT id FROM run WHERE lesson_id = made.lesson_id AND place IN ('', made.repository_id)
        AND mode IN ('trial', 'guard') AND NOT is_ended ORDER BY accepted_at DESC, number DESC) AS run_id
FROM lesson_decision AS made WHERE name = 'enforced';

-- `part` orders them so that the log gives the standing that each lesson had, and so that undo goes as it went.
CREATE TEMP TABLE entry (part, id, lesson_id, place, entry, made_at, undone_at);
INSERT INTO entry
SELECT 1, NULL, lesson_id, repository_id, CASE name
        WHEN 'text' THEN json_object('verb', 'edit', 'text', value)
        WHEN 'check' THEN json_object('verb', 'edit', 'check', json(value))
        WHEN 'kept' THEN json_object('verb', 'restore', 'overruled', value)
        ELSE json_object('verb', 'accept', 'text', value) END, made_at, NULL
FROM lesson_decision WHERE name IN ('text', 'check', 'kept', 'accepted');

INSERT INTO entry
SELECT 2, id, lesson_id, place, CASE
        WHEN mode IN ('task', 'scaffold') THEN json_object('verb', 'write', 'mode', mode, 'marker', proposal_id,
            'text', iif(form = 'guidance', text, NULL), 'artifact', json(artifact))
        WHEN mode = 'guard' OR id IN (SELECT run_id FROM held) THEN json_object('verb', 'enforce',
            'check', json((SELECT value FROM held WHERE run_id = run.id)), 'is_trial', json(iif(mode = 'trial', 'true', 'false')))
        ELSE json_object('verb', 'trial', 'text', iif(stood_alone OR form != 'guidance', text, NULL)) END,
    accepted_at, iif(is_ended, coalesce(locked_at, applied_at, accepted_at), NULL)
FROM run ORDER BY number;
INSERT INTO entry
SELECT 2, NULL, lesson_id, repository_id, json_object('verb', 'enforce', 'check', json(value)), made_at, NULL
FROM held WHERE run_id IS NULL;
INSERT INTO entry
SELECT 2, NULL, lesson_id, place, json_object('verb', 'verdict', 'experiment_id', id, 'verdict', locked_verdict,
    'note', note, 'suggestion', locked_suggestion), max(accepted_at, coalesce(locked_at, '')), NULL
FROM run WHERE locked_verdict NOT NULL ORDER BY number;

-- A verdict now mutes by itself, so a lesson that was restored after one needs an entry that says so.
INSERT INTO entry
SELECT 3, NULL, lesson_id, place, json_object('verb', 'restore'), locked_at, NULL FROM run
WHERE locked_verdict IN ('regressed', 'no_longer_needed') AND NOT stood_alone AND NOT EXISTS (
    SELECT 1 FROM lesson_decision WHERE lesson_id = run.lesson_id AND name = 'muted' AND repository_id IN ('', place));
INSERT INTO entry
SELECT 3, NULL, lesson_id, place, json_object('verb', 'stop-enforcing'), last_seen, NULL
FROM former WHERE pattern = 'escalation' AND status = 'rejected' AND lesson_id NOT IN (
    SELECT lesson_id FROM run WHERE mode = 'guard' AND NOT is_ended UNION SELECT lesson_id FROM held);

INSERT INTO entry
SELECT 4, NULL, lesson_id, repository_id, json_object('verb', 'mute', 'reason', coalesce((
        SELECT reject_reason FROM former WHERE lesson_id = made.lesson_id AND place = made.repository_id
            AND status = 'rejected' AND pattern != 'escalation'), value)), made_at, NULL
FROM lesson_decision AS made WHERE name = 'muted' AND NOT EXISTS (
    SELECT 1 FROM run WHERE lesson_id = made.lesson_id AND place = made.repository_id AND NOT is_ended
        AND value = 'locked as ' || locked_verdict AND NOT EXISTS (
            SELECT 1 FROM run AS later WHERE later.lesson_id = run.lesson_id AND later.accepted_at > run.accepted_at));
INSERT INTO entry
SELECT 4, NULL, lesson_id, place, json_object('verb', 'mute', 'reason', coalesce(reject_reason, 'rejected by the user')),
    last_seen, NULL
FROM former WHERE stood_alone AND status = 'rejected';

INSERT INTO entry
SELECT 0, 'mend-' || row, coalesce((SELECT lesson_id FROM lesson_alias WHERE id = fix.lesson_id), lesson_id, ''),
    coalesce((SELECT repository_id FROM lesson WHERE id = fix.lesson_id AND scope = 'repository'), ''),
    json_object('verb', 'mend', 'finding_id', finding_id, 'root', root, 'description', description), made_at, NULL
FROM instruction_fix AS fix ORDER BY row;

INSERT INTO decision (id, lesson_id, repository_id, entry, made_at, undone_at)
SELECT coalesce(id, printf('dec-%010x', rowid)), lesson_id, place, entry, coalesce(made_at, ''), undone_at
FROM entry ORDER BY part, made_at, rowid;

UPDATE decision SET cause_id = mend.id
FROM instruction_fix AS fix JOIN decision AS mend ON mend.id = 'mend-' || fix.row
WHERE decision.lesson_id = mend.lesson_id
    AND (decision.entry ->> 'verb' = 'enforce' OR decision.entry ->> 'verb' = 'accept' AND NOT was_accepted)
    AND abs(julianday(decision.made_at) - julianday(fix.made_at)) * 86400 < 60;

INSERT INTO file_edit
SELECT 'mend-' || row, value ->> 0, value ->> 1, value ->> 2, NULL, NULL FROM instruction_fix, json_each(edits);
INSERT INTO file_edit
SELECT id, artifact_path, payload ->> 'blame_text',
    iif(form = 'guidance', coalesce(payload ->> 'corrected_line', text || iif(
        stood_alone OR payload ->> 'warning' IS NULL, '', ' Take care: this ' || (payload ->> 'warning') || '.')), ''),
    iif(form = 'guidance', proposal_id, NULL), iif(form = 'guidance' AND is_edited, NULL, artifact_hash)
FROM run WHERE state != 'task_emitted' AND artifact_path NOT NULL
    AND (form = 'guidance' AND mode IN ('task', 'scaffold') OR mode = 'scaffold' AND artifact_hash NOT NULL);

-- An experiment is the measurement of the decision that has its id. It holds only what ax has observed.
DROP VIEW verdict_due;
DROP TABLE experiment;
CREATE TABLE experiment (
    id TEXT PRIMARY KEY,
    -- Of a change to a file: task_emitted, applied or removed. Any other is always applied.
    state TEXT NOT NULL,
    applied_at TEXT,
    task_path TEXT,
    -- Where the change is meant to go, and then where its marker was found.
    artifact_path TEXT,
    -- Of the marked text when applied; null for a file that never had a marker.
    artifact_hash TEXT,
    is_edited INTEGER NOT NULL DEFAULT 0,
    -- The harnesses that read the file, as JSON; empty for all.
    readers TEXT NOT NULL DEFAULT '[]'
);
INSERT INTO experiment
SELECT id, iif(is_ended, 'applied', state), applied_at, task_path, artifact_path, artifact_hash, is_edited, readers
FROM run;

-- These kinds are withdrawn. What the user decided on stays, and is measured as it was.
UPDATE lesson SET measured_by = iif(mined_by = 'additions', NULL, key), mined_by = NULL,
    retired_reason = 'the history no longer shows it'
WHERE mined_by IN ('default_branch', 'unchecked_edits', 'additions') AND id IN (SELECT lesson_id FROM decision);
DELETE FROM lesson WHERE mined_by IN ('default_branch', 'unchecked_edits', 'additions');
DELETE FROM lesson_hit WHERE lesson_id NOT IN (SELECT id FROM lesson);
DELETE FROM lesson_alias WHERE lesson_id NOT IN (SELECT id FROM lesson);
DELETE FROM stage_mark WHERE stage IN ('proposals', 'retro-proposals', 'edit-branches');

DROP TABLE edit_branch;
DROP TABLE instruction_fix;
DROP TABLE lesson_decision;
DROP TABLE proposal;
DROP TABLE temp.former;
DROP TABLE temp.run;
DROP TABLE temp.held;
DROP TABLE temp.entry;
