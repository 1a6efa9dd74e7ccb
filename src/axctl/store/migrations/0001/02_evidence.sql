-- What transcripts hold. The columns after `copied` are the fields of the record of that name in records.py.
-- A fork repeats its parent's history, so each kind has a table of all rows and a view without the copies.
-- Read the views. Long text comes last in a row, so that reading the other columns stays cheap.

CREATE TABLE turn_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    seq INTEGER NOT NULL,
    role TEXT NOT NULL,
    kind TEXT NOT NULL,
    model TEXT,
    branch TEXT,
    intent TEXT NOT NULL,
    cue TEXT,
    native_id TEXT,
    text TEXT NOT NULL,
    UNIQUE (id, session_id)
);
CREATE INDEX turn_by_session ON turn_row (session_id, seq);
CREATE VIEW turn AS SELECT * FROM turn_row WHERE NOT copied;

CREATE TABLE tool_call_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    native_id TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    exit_code INTEGER,
    ended_at TEXT,
    duration_ms INTEGER,
    finish_seq INTEGER,
    command_norm TEXT,
    check_kind TEXT,
    outcome TEXT,
    signature TEXT,
    target TEXT,
    cwd TEXT,
    command TEXT,
    input TEXT NOT NULL,
    output TEXT NOT NULL,
    UNIQUE (id, session_id)
);
CREATE INDEX tool_call_by_session ON tool_call_row (session_id, seq);
CREATE VIEW tool_call AS SELECT * FROM tool_call_row WHERE NOT copied;

CREATE TABLE file_use_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    call_id TEXT NOT NULL,
    relation TEXT NOT NULL,
    path TEXT NOT NULL,
    evidence TEXT NOT NULL,
    additions INTEGER,
    deletions INTEGER,
    -- Set from the checkouts: relative to the repository, or absolute outside one.
    file TEXT,
    repository_id TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX file_use_by_session ON file_use_row (session_id, relation);
CREATE VIEW file_use AS SELECT * FROM file_use_row WHERE NOT copied;

CREATE TABLE usage_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    model TEXT,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_5m_tokens INTEGER NOT NULL,
    cache_write_1h_tokens INTEGER NOT NULL,
    reasoning_tokens INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    branch TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX usage_by_session ON usage_row (session_id, turn_seq);
CREATE VIEW usage AS SELECT * FROM usage_row WHERE NOT copied;

CREATE TABLE plan_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    items TEXT NOT NULL,
    text TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX plan_by_session ON plan_row (session_id, turn_seq);
CREATE VIEW plan AS SELECT * FROM plan_row WHERE NOT copied;

CREATE TABLE compaction_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    trigger TEXT NOT NULL,
    tokens_before INTEGER,
    summary TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX compaction_by_session ON compaction_row (session_id, turn_seq);
CREATE VIEW compaction AS SELECT * FROM compaction_row WHERE NOT copied;

CREATE TABLE skill_use_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    name TEXT NOT NULL,
    invoked_by TEXT NOT NULL,
    evidence TEXT NOT NULL,
    call_id TEXT,
    path TEXT,
    failed INTEGER NOT NULL,
    UNIQUE (id, session_id)
);
CREATE INDEX skill_use_by_session ON skill_use_row (session_id, turn_seq);
CREATE VIEW skill_use AS SELECT * FROM skill_use_row WHERE NOT copied;

CREATE TABLE hook_run_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    turn_seq INTEGER NOT NULL,
    event TEXT NOT NULL,
    name TEXT NOT NULL,
    command TEXT,
    status TEXT NOT NULL,
    effect TEXT NOT NULL,
    call_id TEXT,
    exit_code INTEGER,
    duration_ms INTEGER,
    detail TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX hook_run_by_session ON hook_run_row (session_id, turn_seq);
CREATE VIEW hook_run AS SELECT * FROM hook_run_row WHERE NOT copied;

CREATE TABLE pull_request_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    number INTEGER NOT NULL,
    url TEXT,
    UNIQUE (id, session_id)
);
CREATE INDEX pull_request_by_session ON pull_request_row (session_id, number);
CREATE VIEW pull_request AS SELECT * FROM pull_request_row WHERE NOT copied;

CREATE TABLE mistake_row (
    row INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    copied INTEGER NOT NULL DEFAULT 0,
    id TEXT NOT NULL,
    ts TEXT,
    call_id TEXT NOT NULL,
    turn_seq INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    mistake TEXT NOT NULL,
    error TEXT NOT NULL,
    hidden INTEGER NOT NULL,
    edit TEXT,
    fix TEXT,
    fix_call_id TEXT,
    fix_turn_seq INTEGER,
    fixed_at TEXT,
    calls INTEGER NOT NULL,
    UNIQUE (id, session_id)
);
CREATE INDEX mistake_by_session ON mistake_row (session_id, turn_seq);
CREATE VIEW mistake AS SELECT * FROM mistake_row WHERE NOT copied;

CREATE INDEX file_use_by_file ON file_use_row (repository_id, file);
CREATE INDEX tool_call_failures ON tool_call_row (session_id) WHERE status IN ('error', 'blocked');
