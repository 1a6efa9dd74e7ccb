"""Removing sessions for good."""

import json
import os
from contextlib import suppress

from axctl.base import paths
from axctl.briefing import journal
from axctl.store import copies
from axctl.store.database import Store

_CHOSEN = "(SELECT value FROM json_each(?1))"
_WITH_SUBAGENTS = f"""
    WITH RECURSIVE family (id) AS (
        SELECT * FROM {_CHOSEN}
        UNION SELECT session.id FROM session JOIN family ON parent_id = family.id WHERE relation = 'subagent')
    SELECT id FROM family ORDER BY id"""
_TABLES_OF_SESSIONS = """
    SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.name = 'session_id'"""
_IS_CHOSEN_QUOTE = f"coalesce(value ->> 'session_id', '') IN {_CHOSEN}"
_HAS_CHOSEN_QUOTE = f"EXISTS (SELECT 1 FROM json_each(proposal.evidence) WHERE {_IS_CHOSEN_QUOTE})"
# One that other sessions still support is derived again. One that the user decided on, or an agent wrote, stays.
_DROP_UNDECIDED_PROPOSALS = f"""
    DELETE FROM proposal WHERE status IN ('open', 'superseded') AND pattern != 'plan'
    AND id NOT IN (SELECT proposal_id FROM experiment) AND {_HAS_CHOSEN_QUOTE}"""
_DROP_QUOTES = f"""
    UPDATE proposal SET evidence = (
        SELECT json_group_array(json(value)) FROM json_each(proposal.evidence) WHERE NOT {_IS_CHOSEN_QUOTE})
    WHERE {_HAS_CHOSEN_QUOTE}"""
_SEARCH_INDEXES = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"


def with_subagents(store: Store, session_ids: list[str]) -> list[str]:
    return store.column(_WITH_SUBAGENTS, (json.dumps(session_ids),))


def remove(store: Store, session_ids: list[str]) -> list[str]:
    """Gives the sessions that share history with those removed. They keep their copy, and must settle again."""
    chosen = (json.dumps(session_ids),)
    with store.transaction():
        sharers = {other for one in session_ids for other in copies.sharers(store, one)} - set(session_ids)
        store.run(f"INSERT OR IGNORE INTO forgotten SELECT * FROM {_CHOSEN}", chosen)
        # A saved parser holds the text of its latest turns and open calls.
        store.run(
            f"""UPDATE unit SET parser_version = 0, folds = x'80', cursor = x'80', was_cut = 1
            WHERE (source, key) IN (SELECT source, key FROM unit_session WHERE session_id IN {_CHOSEN})""",
            chosen,
        )
        sql = f"DELETE FROM turn_title WHERE native_id IN (SELECT native_id FROM turn WHERE session_id IN {_CHOSEN})"
        store.run(sql, chosen)
        store.run(_DROP_UNDECIDED_PROPOSALS, chosen)
        store.run(_DROP_QUOTES, chosen)
        for table in store.column(_TABLES_OF_SESSIONS):
            store.run(f'DELETE FROM "{table}" WHERE session_id IN {_CHOSEN}', chosen)
        store.run(f"DELETE FROM session WHERE id IN {_CHOSEN}", chosen)
        store.run(f"UPDATE session SET parent_id = NULL, is_settled = 0 WHERE parent_id IN {_CHOSEN}", chosen)
        copies.release(store, sorted(sharers))
        store.run("UPDATE counter SET value = 1 WHERE name = 'checkouts_changed'")
    _remove_hook_files(set(session_ids))
    return sorted(sharers)


def _remove_hook_files(session_ids: set[str]) -> None:
    names = [journal.file_name(session_id) for session_id in session_ids]
    files = [path for name in names for path in (paths.data("journal", f"{name}.jsonl"), paths.data("progress", name))]
    for path, retro in journal.inbox().items():
        if {str(retro.get("session_id")), str(retro.get("parent_id"))} & session_ids:
            files.append(path)
    for path in files:
        with suppress(FileNotFoundError):
            os.remove(path)


def erase_traces(store: Store) -> None:
    """Deleted text lingers in search indexes, free pages and the write-ahead log until each is rewritten."""
    for index in store.column(_SEARCH_INDEXES):
        store.run(f"""INSERT INTO "{index}" ("{index}") VALUES ('optimize')""")
    store.run("VACUUM")
    store.run("PRAGMA wal_checkpoint(TRUNCATE)")
