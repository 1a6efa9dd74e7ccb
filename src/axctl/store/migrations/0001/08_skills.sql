-- An installed skill or slash command. Several rows can share a name; usage, roles and decisions go by name.
CREATE TABLE skill (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    -- user, project or plugin.
    scope TEXT NOT NULL,
    repository_id TEXT,
    -- The Markdown file.
    path TEXT NOT NULL,
    -- live, parked or orphan.
    status TEXT NOT NULL,
    description TEXT NOT NULL,
    -- skill or command; agent in the table below.
    kind TEXT NOT NULL DEFAULT 'skill',
    -- The directory that was scanned, and the checkout that holds it.
    root TEXT NOT NULL DEFAULT '',
    checkout TEXT,
    stamp TEXT NOT NULL DEFAULT '',
    -- Set by `reconcile` and `rm`, on an orphan.
    deleted_at TEXT,
    model TEXT,
    -- A JSON list from the frontmatter: a skill's roles, an agent's skills.
    listed TEXT NOT NULL DEFAULT '[]',
    -- Why the file or its frontmatter could not be read.
    problem TEXT,
    body TEXT NOT NULL
);
CREATE INDEX skill_by_name ON skill (name);

-- A subagent's definition.
CREATE TABLE agent AS SELECT * FROM skill;
CREATE UNIQUE INDEX agent_by_id ON agent (id);

-- Slash commands that come with a harness. Housekeeping ones are tools; the others run a prompt, so they are skills.
CREATE TABLE builtin_command (name TEXT PRIMARY KEY, is_housekeeping INTEGER NOT NULL);
INSERT INTO builtin_command SELECT value, 1 FROM json_each('[
    "add-dir", "agents", "approvals", "bashes", "branch", "btw", "bug", "cd", "chrome", "clear", "color", "compact",
    "compress", "config", "context", "continue", "copy", "cost", "desktop", "diff", "doctor", "effort", "exit", "export",
    "extra-usage", "fast", "feedback", "fork", "goal", "help", "hooks", "ide", "install-github-app", "keybindings",
    "login", "logout", "mcp", "memory", "mobile", "model", "models", "new", "output-style", "passes", "permissions",
    "plan", "plugin", "plugins", "privacy-settings", "quit", "rate-limit-options", "release-notes", "reload-plugins",
    "remote-control", "remote-env", "rename", "reset", "resume", "rewind", "sandbox", "settings", "skills", "stats",
    "status", "tasks", "teleport", "terminal-setup", "theme", "todos", "undo", "upgrade", "usage", "vim", "voice"]');
INSERT INTO builtin_command SELECT value, 0 FROM json_each('[
    "batch", "code-review", "debug", "init", "insights", "loop", "pr-comments", "review", "security-review", "simplify",
    "statusline"]');

-- The bare names that can mean only one `plugin:name`.
CREATE VIEW skill_alias AS
SELECT substr(name, instr(name, ':') + 1) AS bare, min(name) AS name
FROM (SELECT name FROM skill UNION SELECT name FROM skill_use WHERE NOT failed)
WHERE instr(name, ':') AND bare NOT IN (SELECT name FROM skill UNION ALL SELECT name FROM builtin_command)
GROUP BY bare HAVING count(*) = 1;

-- What turn distance counts: messages of the user and the assistant, without the harness's bookkeeping.
CREATE VIEW message_turn AS
SELECT session_id, seq, kind FROM turn
WHERE kind IN ('human', 'assistant', 'subagent_task', 'wrapper_instruction')
    OR (kind = 'control' AND text LIKE '<command-%');

CREATE VIEW housekeeping_use AS
SELECT * FROM skill_use
WHERE evidence IN ('slash_command', 'tool') AND name IN (SELECT name FROM builtin_command WHERE is_housekeeping)
    AND name NOT IN (SELECT name FROM skill);

-- One row per load. A load can leave a slash command, a tool call, an injected body and reads of the file, in that
-- order; a later trace belongs to the one before it unless the user has spoken in between.
CREATE VIEW skill_invocation AS
WITH trace AS (
    SELECT u.id, u.session_id, u.ts, u.turn_seq, coalesce(a.name, u.name) AS name, u.invoked_by, u.failed, u.evidence,
        u.call_id, CASE u.evidence WHEN 'slash_command' THEN 0 WHEN 'tool' THEN 1 WHEN 'injected' THEN 2 ELSE 3 END AS step
    FROM skill_use u JOIN session s ON s.id = u.session_id LEFT JOIN skill_alias a ON a.bare = u.name
    WHERE u.id NOT IN (SELECT id FROM housekeeping_use)
        -- Where a skill tool exists, or the session edits the file, a read is work on the skill.
        AND (u.evidence != 'read' OR (s.source NOT IN ('claude', 'opencode', 'gemini', 'copilot') AND NOT EXISTS (
            SELECT 1 FROM file_use f WHERE f.session_id = u.session_id AND f.relation = 'edited' AND f.path = u.path)))
), chained AS (
    SELECT *, lag(step) OVER same AS last_step, lag(failed) OVER same AS last_failed,
        -- The user's own words can follow their invocation as a turn of their own.
        lag(turn_seq + (invoked_by = 'user')) OVER same AS last_seq
    FROM trace WINDOW same AS (PARTITION BY session_id, name ORDER BY turn_seq, step, id)
)
SELECT id, session_id, ts, turn_seq, name, invoked_by, failed, evidence, call_id FROM chained c
WHERE last_step IS NULL OR last_failed OR (step <= last_step AND step != 3) OR EXISTS (
    SELECT 1 FROM message_turn m
    WHERE m.session_id = c.session_id AND m.seq > c.last_seq AND m.seq <= c.turn_seq AND m.kind != 'assistant');

-- Judgments, which no ingest deletes. `source` is user or brief.
CREATE TABLE role_tag (
    skill TEXT NOT NULL,
    source TEXT NOT NULL,
    role TEXT NOT NULL,
    confidence REAL NOT NULL,
    rationale TEXT,
    PRIMARY KEY (skill, source, role)
);

CREATE TABLE skill_decision (skill TEXT PRIMARY KEY, decision TEXT NOT NULL, reason TEXT, decided_at TEXT NOT NULL);

-- Every role of every skill. Those of the skill's strongest source are `effective`.
CREATE VIEW skill_role AS
SELECT skill, role, source, confidence, rationale, strength = max(strength) OVER (PARTITION BY skill) AS effective
FROM (
    SELECT skill, role, source, confidence, rationale, iif(source = 'user', 3, 2) AS strength FROM role_tag
    UNION SELECT name, value, 'frontmatter', 1.0, NULL, 1 FROM skill, json_each(listed) WHERE status != 'orphan');

-- The latest result of `ax hooks backtest` for each block.
CREATE TABLE hook_backtest (
    hook_run_id TEXT NOT NULL,
    case_name TEXT NOT NULL,
    session_id TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT NOT NULL,
    window INTEGER NOT NULL,
    tested_at TEXT NOT NULL,
    PRIMARY KEY (hook_run_id, case_name)
);
