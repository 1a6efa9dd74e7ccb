"""Writing and loading a session's records. Writing the same facts twice changes nothing."""

from functools import cache
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple

from axctl.base import records
from axctl.base.records import Facts, Insight, Row, Session, content_id
from axctl.store.database import Store

# Each field of `Facts`, with its table and record type.
KINDS: dict[str, tuple[str, type[Row]]] = {
    "turns": ("turn_row", records.Turn),
    "calls": ("tool_call_row", records.ToolCall),
    "files": ("file_use_row", records.FileUse),
    "usage": ("usage_row", records.Usage),
    "plans": ("plan_row", records.Plan),
    "compactions": ("compaction_row", records.Compaction),
    "skills": ("skill_use_row", records.SkillUse),
    "hooks": ("hook_run_row", records.HookRun),
    "pull_requests": ("pull_request_row", records.PullRequest),
    "mistakes": ("mistake_row", records.Mistake),
}
TABLES = [table for table, _ in KINDS.values()]
# The confidence given to friction that a model reported.
_OPINION = 0.5
# SQLite saves every page that a statement changes, in case it fails. Rows written together share that cost.
_ROWS_PER_STATEMENT = (32, 8, 1)

# A file that was cut short and read again must not undo what the archive knows.
_REPLACE_ONLY_WHEN = {
    "turns": "excluded.role != 'assistant' OR length(excluded.text) >= length(text)",
    "calls": "excluded.status != 'unknown' OR status = 'unknown'",
    "usage": "excluded.output_tokens >= output_tokens",
    "mistakes": "excluded.fix_call_id IS NOT NULL OR fix_call_id IS NULL",
}
_KEPT_FROM_FIRST = {"usage": ("id", "ts", "turn_seq"), "pull_requests": ("id", "ts")}
_SESSION_DETAILS = [name for name in Session.__struct_fields__ if name not in ("id", "started_at", "ended_at")]
_WRITE_SESSION = f"""
    INSERT INTO session (id, opened_at, ended_at, {", ".join(_SESSION_DETAILS)})
    VALUES (:id, :started_at, :ended_at, {", ".join(f":{name}" for name in _SESSION_DETAILS)})
    ON CONFLICT DO UPDATE SET is_settled = 0,
        is_fork_inferred = is_fork_inferred AND excluded.parent_id IS NULL,
        is_title_from_turn = is_title_from_turn AND excluded.title IS NULL,
        opened_at = coalesce(min(opened_at, excluded.opened_at), opened_at, excluded.opened_at),
        ended_at = coalesce(max(ended_at, excluded.ended_at), ended_at, excluded.ended_at),
        {", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in _SESSION_DETAILS)}"""


def turn_fields(record: type[Row]) -> list[str]:
    """The fields that hold the number of a turn."""
    return [name for name in record.__struct_fields__ if name.endswith("turn_seq")]


@cache
def _insert(kind: str, rows: int, *, is_new: bool) -> str:
    table, record = KINDS[kind]
    names = record.__struct_fields__
    updates = (f"{name} = excluded.{name}" for name in names if name not in _KEPT_FROM_FIRST.get(kind, ("id",)))
    values = ", ".join([f"(?1{', ?' * len(names)})"] * rows)
    into = f"INTO {table} (session_id, {', '.join(names)}) VALUES {values}"
    if is_new:
        # A statement that need not undo itself saves no pages. Its transaction is rolled back if it fails.
        return f"INSERT OR FAIL {into}"
    return f"INSERT {into} ON CONFLICT DO UPDATE SET {', '.join(updates)} WHERE {_REPLACE_ONLY_WHEN.get(kind, 'true')}"


def write(store: Store, facts: Facts) -> None:
    store.run(_WRITE_SESSION, asdict(facts.session))
    for kind in KINDS:
        write_rows(store, facts, kind)
    if facts.insight:
        _write_insight(store, facts.session, facts.insight)


def _write_insight(store: Store, session: Session, insight: Insight) -> None:
    sql = "INSERT OR REPLACE INTO insight (session_id, goal, outcome, summary) VALUES (?, ?, ?, ?)"
    store.run(sql, (session.id, insight.goal, insight.outcome, insight.summary))
    store.run("DELETE FROM friction WHERE session_id = ? AND source = 'imported'", (session.id,))
    store.run_many(
        """INSERT INTO friction (session_id, id, ts, kind, target, text, confidence, source)
        VALUES (?1, ?2, ?3, ?4, ?5, coalesce(?6, ?5), ?7, 'imported')""",
        [
            (session.id, content_id(session.id, name), session.ended_at, kind, name, insight.friction_detail, _OPINION)
            for name, kind in insight.friction.items()
        ],
    )


def write_titles(store: Store, titles: dict[str, str], *, is_correction: bool = False) -> None:
    """Several files can title one turn. The greatest title wins, so that their order does not matter."""
    sql = """INSERT INTO turn_title VALUES (?1, ?2, 1)
        ON CONFLICT DO UPDATE SET title = ?2, is_new = 1 WHERE ?2 > title OR ?3"""
    store.run_many(sql, [(*title, is_correction) for title in titles.items()])


def write_rows(store: Store, facts: Facts, kind: str) -> None:
    if not (rows := list(getattr(facts, kind).values())):
        return
    is_new = not store.value(f"SELECT 1 FROM {KINDS[kind][0]} WHERE session_id = ? LIMIT 1", (facts.session.id,))
    for size in _ROWS_PER_STATEMENT:
        whole = len(rows) - len(rows) % size
        groups = (map(astuple, rows[start : start + size]) for start in range(0, whole, size))
        if whole:
            sql = _insert(kind, size, is_new=is_new)
            store.run_many(sql, [(facts.session.id, *chain.from_iterable(group)) for group in groups])
        rows = rows[whole:]


def clear(store: Store, session_id: str) -> None:
    """Drop a session's records, and keep its own row."""
    for table in TABLES:
        store.run(f"DELETE FROM {table} WHERE session_id = ?", (session_id,))


def load(store: Store, session_id: str, *kinds: str) -> Facts:
    """A stored session's records of the given kinds, a fork's copies included."""
    [details] = store.dicts(f"SELECT {', '.join(Session.__struct_fields__)} FROM session WHERE id = ?", (session_id,))
    loaded: dict[str, Any] = {"session": details}
    for kind in kinds:
        table, record = KINDS[kind]
        sql = f"SELECT {', '.join(record.__struct_fields__)} FROM {table} WHERE session_id = ? ORDER BY row"
        loaded[kind] = {row[0]: row for row in store.rows(sql, (session_id,))}
    return msgspec.convert(loaded, Facts, strict=False)
