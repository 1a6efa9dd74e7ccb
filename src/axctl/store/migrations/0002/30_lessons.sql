-- A lesson's row now outlives the ingest that found it, and need not be mined at all (lessons/model.py).
ALTER TABLE lesson ADD COLUMN author TEXT NOT NULL DEFAULT 'mined';
-- The name of the kind that finds it; null for a lesson that was added from outside.
ALTER TABLE lesson ADD COLUMN mined_by TEXT;
-- Whether it is told without being accepted.
ALTER TABLE lesson ADD COLUMN is_harmless INTEGER NOT NULL DEFAULT 0;
ALTER TABLE lesson ADD COLUMN "check" TEXT;
ALTER TABLE lesson ADD COLUMN saving REAL NOT NULL DEFAULT 1;
ALTER TABLE lesson ADD COLUMN former_keys TEXT NOT NULL DEFAULT '[]';
ALTER TABLE lesson ADD COLUMN created_at TEXT;
ALTER TABLE lesson RENAME COLUMN risk TO warning;
UPDATE lesson SET is_harmless = warning IS NULL, saving = 1.0 * cost_calls / max(sessions, 1), created_at = first_seen,
    mined_by = iif(kind IN ('path', 'environment'), kind, 'command');

-- A hit is any evidence now, and `mistake_id` is its id. `cites` is what kind of thing `ref` names.
ALTER TABLE lesson_hit ADD COLUMN cites TEXT NOT NULL DEFAULT 'call';
ALTER TABLE lesson_hit ADD COLUMN ref TEXT;
ALTER TABLE lesson_hit ADD COLUMN turn_seq INTEGER;
ALTER TABLE lesson_hit ADD COLUMN fix_turn_seq INTEGER;
ALTER TABLE lesson_hit ADD COLUMN quote TEXT NOT NULL DEFAULT '';
UPDATE lesson_hit SET ref = call_id, turn_seq = made.turn_seq, fix_turn_seq = made.fix_turn_seq, quote = made.mistake
FROM mistake_row AS made WHERE made.id = mistake_id AND made.session_id = lesson_hit.session_id;

-- The ids of lessons that merged into another.
CREATE TABLE lesson_alias (id TEXT PRIMARY KEY, lesson_id TEXT NOT NULL);
INSERT INTO lesson_alias SELECT id, substr(retired_reason, 13) FROM lesson WHERE retired_reason GLOB 'merged into *';
UPDATE proposal SET trigger = 'lesson:' || lesson_id FROM lesson_alias WHERE trigger = 'lesson:' || lesson_alias.id;
DELETE FROM lesson_hit WHERE lesson_id IN (SELECT id FROM lesson_alias);
DELETE FROM lesson WHERE id IN (SELECT id FROM lesson_alias);

-- What the user has decided (lessons/decisions.py). `repository_id` is empty for everywhere.
CREATE TABLE lesson_decision (
    lesson_id TEXT NOT NULL,
    repository_id TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    made_at TEXT,
    PRIMARY KEY (lesson_id, repository_id, name)
);
INSERT OR IGNORE INTO lesson_decision
SELECT substr(trigger, 8), coalesce(repository_id, ''), 'muted', 'rejected by the user', NULL FROM proposal
WHERE trigger GLOB 'lesson:*' AND status = 'rejected' AND NOT EXISTS (
    SELECT 1 FROM proposal AS twin
    WHERE twin.trigger = proposal.trigger AND twin.repository_id IS proposal.repository_id AND twin.status = 'accepted');
INSERT OR IGNORE INTO lesson_decision
SELECT substr(trigger, 8), coalesce(repository_id, ''), 'muted', 'locked as ' || locked_verdict, locked_at
FROM proposal JOIN experiment ON proposal_id = proposal.id
WHERE trigger GLOB 'lesson:*' AND pattern != 'escalation' AND locked_verdict IN ('regressed', 'no_longer_needed');

-- These patterns are kinds of lesson now, or withdrawn. A lesson takes over one that was decided (lessons/identity.py).
UPDATE proposal SET status = 'superseded'
WHERE status = 'open' AND pattern IN ('correction', 'verification_gap', 'default_branch', 'fix_chain');
