"""Removing sessions for good."""

import json
import os

import msgspec

from axctl.base import data_files, paths
from axctl.briefing import journal
from axctl.store import copies, database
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
_THEIR_LESSONS = f"(SELECT lesson_id FROM lesson_hit WHERE session_id IN {_CHOSEN})"
_DROP_LESSONS = f"DELETE FROM lesson WHERE id IN {_THEIR_LESSONS}"
_IS_CHOSEN_QUOTE = f"coalesce(value ->> 'session_id', '') IN {_CHOSEN}"
_HAS_CHOSEN_QUOTE = f"EXISTS (SELECT 1 FROM json_each(proposal.evidence) WHERE {_IS_CHOSEN_QUOTE})"
# By table, since each format has only some of them.
_DROP_WORDS = {
    "proposal": f"""
        DELETE FROM proposal WHERE id NOT IN (SELECT proposal_id FROM experiment) AND {_HAS_CHOSEN_QUOTE};
        UPDATE proposal SET evidence = (
            SELECT json_group_array(json(value)) FROM json_each(proposal.evidence) WHERE NOT {_IS_CHOSEN_QUOTE})
        WHERE {_HAS_CHOSEN_QUOTE}""",
    "lesson_decision": f"DELETE FROM lesson_decision WHERE lesson_id IN {_THEIR_LESSONS}",
    # What a wish overrides may be a lesson that has gone, or a note that is about to.
    "wish_link": f"""
        DELETE FROM wish_link WHERE relation = 'overrides' AND iif(other_id NOT NULL,
            other_id NOT IN (SELECT id FROM lesson),
            text NOT IN (
                SELECT text FROM learn_note JOIN learn_note_quote ON note_id = id
                WHERE session_id NOT IN {_CHOSEN}))""",
}
_SEARCH_INDEXES = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"


def with_subagents(store: Store, session_ids: list[str]) -> list[str]:
    return store.column(_WITH_SUBAGENTS, (json.dumps(session_ids),))


def remove(store: Store, session_ids: list[str]) -> list[str]:
    """Gives the sessions that share history with those removed. They keep their copy, and must settle again."""
    with store.transaction():
        sharers = {other for one in session_ids for other in copies.sharers(store, one)} - set(session_ids)
        _remove_rows(store, session_ids)
        copies.release(store, sorted(sharers))
        store.run("UPDATE counter SET value = 1 WHERE name = 'checkouts_changed'")
    return sorted(sharers)


def remove_beside_the_store(store: Store, session_ids: list[str]) -> None:
    _remove_from_earlier_stores(session_ids)
    data_files.remove_disposable()
    remove_hook_files(store)


def _remove_from_earlier_stores(session_ids: list[str], *, for_good: bool = True) -> None:
    chosen = (json.dumps(session_ids),)
    for earlier in database.earlier_stores():
        if earlier.value(f"SELECT 1 FROM session WHERE id IN {_CHOSEN}", chosen):
            with earlier.transaction():
                earlier.run(_DROP_LESSONS, chosen)
                _remove_rows(earlier, session_ids)
                if not for_good:
                    earlier.run(f"DELETE FROM forgotten WHERE id IN {_CHOSEN}", chosen)
            erase_traces(earlier)


def drop_former_lessons(earlier: Store, store: Store) -> None:
    """From the copy from before a migration: those that rest on no session, and that the store itself has dropped."""
    unsupported = earlier.column("SELECT id FROM lesson WHERE id NOT IN (SELECT lesson_id FROM lesson_hit)")
    gone = (json.dumps(list(set(unsupported) - set(store.column("SELECT id FROM lesson")))),)
    for table, key in (("lesson", "id"), ("lesson_decision", "lesson_id"), ("proposal", "substr(trigger, 8)")):
        if earlier.connection.table_exists(None, table):
            earlier.run(f"DELETE FROM {table} WHERE {key} IN {_CHOSEN}", gone)


def _remove_rows(store: Store, session_ids: list[str]) -> None:
    """It holds to what every format has, because it also serves the copy from before a migration."""
    chosen = (json.dumps(session_ids),)
    store.run(f"INSERT OR IGNORE INTO forgotten SELECT * FROM {_CHOSEN}", chosen)
    # A saved parser holds the text of its latest turns and open calls.
    store.run(
        f"""UPDATE unit SET parser_version = 0, folds = x'80', cursor = x'80', was_cut = 1
        WHERE (source, key) IN (SELECT source, key FROM unit_session WHERE session_id IN {_CHOSEN})""",
        chosen,
    )
    sql = f"DELETE FROM turn_title WHERE native_id IN (SELECT native_id FROM turn WHERE session_id IN {_CHOSEN})"
    store.run(sql, chosen)
    for table in filter(lambda name: store.connection.table_exists(None, name), _DROP_WORDS):
        for statement in _DROP_WORDS[table].split(";"):
            store.run(statement, chosen)
    for table in store.column(_TABLES_OF_SESSIONS):
        store.run(f'DELETE FROM "{table}" WHERE session_id IN {_CHOSEN}', chosen)
    store.run(f"DELETE FROM session WHERE id IN {_CHOSEN}", chosen)
    store.run(f"UPDATE session SET parent_id = NULL, is_settled = 0 WHERE parent_id IN {_CHOSEN}", chosen)


def drop_saved_parsers(store: Store) -> None:
    """Keep how far each transcript was read, but no text. One that grows is then read from its start."""
    rows = []
    for source, key, packed in store.rows("SELECT source, key, cursor FROM unit"):
        rows.append((msgspec.msgpack.encode(msgspec.msgpack.decode(packed) | {"state": b""}), source, key))
    store.run_many("UPDATE unit SET cursor = ?, folds = x'80' WHERE source = ? AND key = ?", rows)


def remove_hook_files(store: Store) -> None:
    """Tell the hooks which sessions are forgotten, and remove what they wrote about those."""
    if not (forgotten := set(store.column("SELECT id FROM forgotten"))):
        return
    names = set(map(journal.file_name, forgotten))
    for name in names - set(map(os.path.basename, paths.files_in("forgotten"))):
        paths.replace_file(os.path.join(paths.data_directory("forgotten"), name), b"")
    for path in (*paths.files_in("journal"), *paths.files_in("progress")):
        if os.path.basename(path).partition(".")[0] in names:
            paths.remove(path)
    for path, retro in journal.inbox().items():
        if {str(retro.get("session_id")), str(retro.get("parent_id"))} & forgotten:
            paths.remove(path)


def note_edited(store: Store, session_ids: list[str]) -> None:
    """A transcript was edited in place, perhaps to mask a word. What was saved of its former text has to go."""
    note_traces(store)
    _remove_from_earlier_stores(session_ids, for_good=False)
    for path in paths.files_in("progress"):
        if os.path.basename(path).partition(".")[0] in map(journal.file_name, session_ids):
            paths.remove(path)


def note_traces(store: Store) -> None:
    """They are erased when the ingest ends, by which time what was derived from the text has been replaced too."""
    store.run("INSERT OR REPLACE INTO counter VALUES ('has_traces', 1)")


def erase_noted_traces(store: Store) -> None:
    if store.value("SELECT 1 FROM counter WHERE name = 'has_traces'"):
        erase_traces(store)
        store.run("DELETE FROM counter WHERE name = 'has_traces'")


def erase_traces(store: Store) -> None:
    """Deleted text lingers in search indexes, free pages and the write-ahead log until each is rewritten."""
    for index in store.column(_SEARCH_INDEXES):
        store.run(f"""INSERT INTO "{index}" ("{index}") VALUES ('optimize')""")
    store.run("VACUUM")
    store.run("PRAGMA wal_checkpoint(TRUNCATE)")
