"""Taking out of what is already stored the secrets that today's rules find and older ones missed."""

import json
import os
from contextlib import suppress
from typing import Any

import apsw

from axctl.base import data_files, paths, redaction
from axctl.base.patterns import lazy_pattern
from axctl.base.redaction import may_hold_secret, redact
from axctl.base.search import indexed_text
from axctl.store import database, forgetting, journal_events, search_index
from axctl.store.database import Store

# Rows are found by these, so they must stay as they are.
_NAMES_SOMETHING = lazy_pattern(r"(?:.*_)?(?:id|ts|at|sha|shas|path|cwd|directory|stamp)")
_TABLES = """
    SELECT name FROM pragma_table_list
    WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*'"""
_RETRO_WORDS = "SELECT row, concat_ws(' | ', tried, worked, failed, next) FROM retro"
# The indexes hold no text of their own, so a changed row is taken out of them, and waits to be indexed again.
_UNINDEX_CALL = """
    CREATE TEMP TRIGGER call_cleaned AFTER UPDATE OF command, output ON tool_call_row
    BEGIN DELETE FROM call_search WHERE rowid = old.row; INSERT INTO call_to_index VALUES (old.row); END"""
_UNINDEX_TURN = """
    CREATE TEMP TRIGGER turn_cleaned AFTER UPDATE OF text ON turn_row
    BEGIN DELETE FROM turn_search WHERE rowid = old.row; END"""


def _cleaned_value(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {redact(key): _cleaned_value(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_cleaned_value(inner) for inner in value]
    if not isinstance(value, str) or _NAMES_SOMETHING.fullmatch(name):
        return value
    # A member's name can be what marks its value as a secret.
    return redact(f'{name}: "{value}').partition(': "')[2] if may_hold_secret(name) else redact(value)


def cleaned(text: str) -> str:
    """JSON stays valid, and is written anew only if it held a secret."""
    if not may_hold_secret(text):
        return text
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            return text if (clean := _cleaned_value(value)) == value else json.dumps(clean, separators=(",", ":"))
    return redact(text)


def clean_if_outdated(store: Store) -> int:
    """Gives the number of rows that held a secret. The mark moves last, so an interrupted cleaning is done again."""
    version = store.value("SELECT version FROM stage_mark WHERE stage = 'redaction'")
    if version is not None and version >= redaction.VERSION:
        return 0
    rows = 0
    if version is not None:
        journal_events.store_events(store)
        rows = _clean_rows(store)
        with store.transaction():
            search_index.index_pending(store)
        _clean_files(store)
        forgetting.note_traces(store)
        for earlier in database.earlier_stores():
            _clean_rows(earlier)
            forgetting.drop_former_lessons(earlier, store)
            forgetting.erase_traces(earlier)
        for path in data_files.backups():
            # A restore cleans too, so one that cannot be written loses nothing by being left.
            with suppress(apsw.Error), Store(apsw.Connection(path)) as backup:
                if _clean_rows(backup) + _clean_backed_up_files(backup):
                    forgetting.erase_traces(backup)
    store.run("INSERT OR REPLACE INTO stage_mark VALUES ('redaction', ?, 0)", (redaction.VERSION,))
    return rows


def _clean_rows(store: Store) -> int:
    """It holds to what every format has, because it also cleans the copy from before a migration."""
    store.connection.create_scalar_function("cleaned", _cleaned_column, 1, deterministic=True)
    store.run(f"{_UNINDEX_CALL}; {_UNINDEX_TURN}")
    total = 0
    for table in store.column(_TABLES):
        columns = store.column("SELECT name FROM pragma_table_info(?) WHERE NOT pk AND type IN ('TEXT', '')", (table,))
        for column in (f'"{name}"' for name in columns if not _NAMES_SOMETHING.fullmatch(name)):
            if store.value(f'SELECT 1 FROM "{table}" WHERE {column} NOT NULL LIMIT 1'):
                total += store.run(
                    f'UPDATE "{table}" SET {column} = cleaned({column}) WHERE cleaned({column}) NOT NULL'
                )
    with store.transaction():
        retros = [(row, indexed_text(text)) for row, text in store.rows(_RETRO_WORDS)]
        store.run_many("INSERT OR REPLACE INTO retro_search (rowid, text) VALUES (?, ?)", retros)
        forgetting.drop_saved_parsers(store)
    store.run("DROP TRIGGER call_cleaned; DROP TRIGGER turn_cleaned")
    return total


def _cleaned_column(*values: Any) -> str | None:
    """None when it needs no change."""
    [value] = values
    return clean if isinstance(value, str) and (clean := cleaned(value)) != value else None


def _clean_files(store: Store) -> None:
    data_files.remove_disposable()
    # The Stop hook's cursors are not text, and only save time. The state of a running session has a suffix.
    for path in paths.files_in("progress"):
        if "." not in os.path.basename(path):
            paths.remove(path)
    for path, entry in data_files.files():
        if entry.is_quoting:
            with open(path, "rb") as file:
                content = file.read()
            if (clean := _cleaned_file(path, content)) != content:
                paths.replace_file(path, clean)
                journal_events.note_rewritten(store, path, len(clean))


def _clean_backed_up_files(backup: Store) -> int:
    table, changed = data_files.BACKED_UP_FILES, 0
    files = backup.rows(f"SELECT name, content FROM {table}") if backup.connection.table_exists(None, table) else []
    for name, content in files:
        entry = data_files.entry_of(name.partition("/")[0])
        if entry and entry.is_quoting and (clean := _cleaned_file(name, content)) != content:
            changed += backup.run(f"UPDATE {table} SET content = ? WHERE name = ?", (clean, name))
            journal_events.note_rewritten(backup, paths.data(name), len(clean))
    return changed


def _cleaned_file(name: str, content: bytes) -> bytes:
    text = content.decode(errors="surrogateescape")
    parts = text.split("\n") if name.endswith(".jsonl") else [text]
    return "\n".join(map(cleaned, parts)).encode(errors="surrogateescape")
