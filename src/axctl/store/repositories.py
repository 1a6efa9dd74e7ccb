"""Where the graph's repositories are, and making one of two."""

import json
from collections import Counter
from collections.abc import Callable

from axctl.store.database import Store

_KEYED_TABLES = """
    SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.name = 'repository_id'"""
# Linking sets these again.
_LINKED = ("session", "file_use_row", "directory")
# Where both repositories have a row with the same key, the second says nothing new.
_FROM_GIT = ("git_commit", "commit_file", "commit_origin", "commit_to_link", "commit_kind", "fix_chain", "produced")
_DROP_SECOND_MESSAGES = """
    DELETE FROM commit_search WHERE repository_id = :old
    AND sha IN (SELECT sha FROM git_commit WHERE repository_id = :new)"""
_DERIVE_AGAIN = """
    UPDATE session SET is_settled = 0 WHERE repository_id IN (:old, :new);
    UPDATE counter SET value = 1 WHERE name = 'checkouts_changed';
    UPDATE clone SET stamp = '' WHERE repository_id IN (:old, :new);
    DELETE FROM stage_mark WHERE stage IN ('closure', 'lessons')"""
_EMPTY = "SELECT id FROM repository WHERE id NOT IN (SELECT repository_id FROM checkout)"


def known_places(store: Store) -> dict[str, dict[str, str]]:
    """What `briefing.place_of` looks a directory up in."""
    return {
        "paths": dict(store.rows("SELECT path, repository_id FROM checkout")),
        # Those that take in their subfolders although the disk shows no checkout.
        "folders": dict(store.rows("SELECT path, repository_id FROM checkout WHERE evidence != 'general'")),
        "aliases": dict(store.rows("SELECT name, repository_id FROM repository_alias")),
    }


def checkout_paths(store: Store) -> dict[str, list[str]]:
    """Each repository's checkouts, deepest first."""
    found: dict[str, list[str]] = {}
    for owner, path in store.rows("SELECT repository_id, path FROM checkout ORDER BY length(path) DESC, path"):
        found.setdefault(owner, []).append(path)
    return found


def _row_key(store: Store, table: str) -> str:
    """SQL for what tells a table's rows apart within one repository."""
    columns = dict(store.rows("SELECT name, pk FROM pragma_table_info(?)", (table,)))
    key = [name for name, is_key in columns.items() if is_key] or [name for name in columns if name in ("id", "sha")]
    return "json_array({})".format(", ".join(f'"{name}"' for name in key or ["rowid"] if name != "repository_id"))


def _rekey(store: Store, old: str, new: str, tables: list[str]) -> dict[str, list[str]]:
    """Gives the keys of the rows that moved, by table."""
    moved = {}
    for table in tables:
        key = _row_key(store, table)
        keys = f'SELECT {key} FROM "{table}" WHERE repository_id = ?'
        if before := set(store.column(keys, (old,))):
            store.run(f'UPDATE OR IGNORE "{table}" SET repository_id = ? WHERE repository_id = ?', (new, old))
            moved[table] = sorted(before - set(store.column(keys, (old,))))
    return moved


def absorb(store: Store, old: str, new: str, *, is_by_user: bool = False) -> None:
    """Give all that is keyed by one repository to another. Any table with a `repository_id` takes part."""
    ids = {"old": old, "new": new}
    with store.transaction():
        [row] = store.dicts("SELECT * FROM repository WHERE id = ?", (old,))
        evidence = dict(store.rows("SELECT path, evidence FROM checkout WHERE repository_id = ?", (old,)))
        store.run(_DERIVE_AGAIN, ids)
        store.run(_DROP_SECOND_MESSAGES, ids)
        if is_by_user:
            store.run("UPDATE checkout SET evidence = 'merge' WHERE repository_id = :old", ids)
        moved = _rekey(store, old, new, [table for table in store.column(_KEYED_TABLES) if table not in _LINKED])
        for table in _FROM_GIT:
            store.run(f"DELETE FROM {table} WHERE repository_id = :old", ids)
        store.run("UPDATE session SET repository_id = :new WHERE repository_id = :old", ids)
        store.run("DELETE FROM repository WHERE id = :old", ids)
        taken = json.dumps({"row": row, "evidence": evidence, "moved": moved}) if is_by_user else None
        store.run("INSERT OR REPLACE INTO repository_move VALUES (?, ?, ?, ?)", (old, new, row["name"], taken))


def current_id(store: Store, repository_id: str) -> str:
    """What an id from a journal, a backup or an earlier run has become."""
    seen = [repository_id]
    sql = "SELECT new_id FROM repository_move WHERE old_id = ?1 AND ?1 NOT IN (SELECT id FROM repository)"
    while (later := store.value(sql, (seen[-1],))) and later not in seen:
        seen.append(later)
    return seen[-1]


def give_back(store: Store, old: str) -> None:
    """Undo a user's merge. What was decided since stays with the repository that took this one in."""
    ids = {"old": old, "new": current_id(store, old)}
    with store.transaction():
        taken = json.loads(store.value("DELETE FROM repository_move WHERE old_id = :old RETURNING taken", ids))
        row = taken["row"]
        store.run(f"INSERT OR IGNORE INTO repository ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        for table in taken["moved"].keys() & store.column(_KEYED_TABLES):
            store.run(
                f"""UPDATE OR IGNORE "{table}" SET repository_id = :old WHERE repository_id = :new
                AND {_row_key(store, table)} IN (SELECT value || '' FROM json_each(:keys))""",
                ids | {"keys": json.dumps(taken["moved"][table])},
            )
        store.run_many("UPDATE checkout SET evidence = ?2 WHERE path = ?1", taken["evidence"].items())
        store.run(_DERIVE_AGAIN, ids)


def retire_empty(store: Store, moves: Counter[tuple[str, str]], owner_of: Callable[[str], str | None]) -> None:
    """A repository that has lost its checkouts follows its sessions. So does what was filed under a bare path."""
    heirs = {old: new for (old, new), _ in reversed(moves.most_common()) if old != new}
    for old in store.column(_EMPTY):
        if old in heirs:
            absorb(store, old, heirs[old])
        else:
            store.run("DELETE FROM repository_alias WHERE repository_id = ?", (old,))
            store.run("DELETE FROM repository WHERE id = ?", (old,))
    tables = [table for table in store.column(_KEYED_TABLES) if table not in (*_LINKED, *_FROM_GIT, "commit_search")]
    for table in tables:
        for path in store.column(f"""SELECT DISTINCT repository_id FROM "{table}" WHERE repository_id GLOB '/*'"""):
            if owner := owner_of(path):
                _rekey(store, path, owner, [table])
