CREATE TABLE session (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    path TEXT,
    parent_id TEXT,
    relation TEXT,
    cwd TEXT,
    branch TEXT,
    remote_url TEXT,
    title TEXT,
    version TEXT,
    interactive INTEGER,
    background INTEGER,
    agent_type TEXT,
    description TEXT,
    spawn_call_id TEXT,
    context_window INTEGER,
    forked_at TEXT,
    -- The first time in the transcript; a fork's `started_at` is that of its first own turn.
    opened_at TEXT,
    ended_at TEXT,

    -- The rest is set when the session settles (ingest/settle.py).
    is_settled INTEGER NOT NULL DEFAULT 0,
    -- Grows whenever the session changes. A stage remembers the last revision that it saw.
    revision INTEGER NOT NULL DEFAULT 0,
    started_at TEXT,
    is_fork_inferred INTEGER NOT NULL DEFAULT 0,
    is_title_from_turn INTEGER NOT NULL DEFAULT 0,
    -- The top-level session that a subagent counts toward; its own id for any other.
    root_id TEXT,
    repository_id TEXT,
    checkout_id TEXT,
    model TEXT,
    label TEXT,
    turns INTEGER NOT NULL DEFAULT 0,
    user_turns INTEGER NOT NULL DEFAULT 0,
    assistant_turns INTEGER NOT NULL DEFAULT 0,
    corrections INTEGER NOT NULL DEFAULT 0,
    interruptions INTEGER NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0,
    -- Every call that failed; `tool_errors` leaves out search misses and guardrails.
    failed_tool_calls INTEGER NOT NULL DEFAULT 0,
    tool_errors INTEGER NOT NULL DEFAULT 0,
    compactions INTEGER NOT NULL DEFAULT 0,
    -- What the heuristic retro is made from (derive/tally.py), as JSON.
    tally TEXT
);
CREATE INDEX session_by_parent ON session (parent_id);
CREATE INDEX session_by_root ON session (root_id);
CREATE INDEX session_by_repository ON session (repository_id, started_at);
CREATE INDEX session_by_revision ON session (revision);
CREATE INDEX session_unsettled ON session (id) WHERE NOT is_settled;

-- A workspace, a directory outside git, is a repository with `is_workspace` and one checkout.
CREATE TABLE repository (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    is_workspace INTEGER NOT NULL,
    remote_url TEXT,
    root_path TEXT,
    initial_commit TEXT,
    default_branch TEXT
);

-- Every name that a repository has had, so that its id survives gaining a remote.
CREATE TABLE repository_alias (name TEXT PRIMARY KEY, repository_id TEXT NOT NULL);

CREATE TABLE checkout (
    id TEXT PRIMARY KEY,
    repository_id TEXT NOT NULL,
    path TEXT NOT NULL UNIQUE,
    branch TEXT,
    worktree_name TEXT,
    head_sha TEXT,
    dirty INTEGER
);

-- How far each transcript has been read.
CREATE TABLE unit (
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    path TEXT NOT NULL,
    -- Empty while more is to be read.
    stamp TEXT NOT NULL,
    parser_version INTEGER NOT NULL,
    -- The file has lost text that the graph holds, so reading it again may only add.
    was_cut INTEGER NOT NULL,
    cursor BLOB NOT NULL,
    folds BLOB NOT NULL,
    PRIMARY KEY (source, key)
);

CREATE TABLE unit_session (
    session_id TEXT NOT NULL,
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (session_id, source, key)
) WITHOUT ROWID;
CREATE INDEX unit_session_by_unit ON unit_session (source, key);

-- A title for whichever session holds the turn with this `native_id`. It is often written in another file.
CREATE TABLE turn_title (native_id TEXT PRIMARY KEY, title TEXT NOT NULL, is_new INTEGER NOT NULL DEFAULT 1);

-- Sessions that the user removed for good.
CREATE TABLE forgotten (id TEXT PRIMARY KEY);

CREATE TABLE stage_mark (stage TEXT PRIMARY KEY, version INTEGER NOT NULL, revision INTEGER NOT NULL);

CREATE TABLE counter (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO counter VALUES ('revision', 0);
