"""Comparing whole graphs."""

import apsw

_BOOKKEEPING = ("sqlite_", "stage_mark", "counter", "unit", "journal_mark", "ingest_mark")
_ORDER_OF_ARRIVAL = ("row", "revision", "folded_by")


def contents(data_directory):
    """Every table's rows, apart from bookkeeping, and what a search finds."""
    connection = apsw.Connection(str(data_directory / "ax.db"))
    found = {}
    for (table,) in list(connection.execute("SELECT name FROM pragma_table_list WHERE type = 'table'")):
        if not table.startswith(_BOOKKEEPING):
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(f'"{name}"' for name in names if name not in _ORDER_OF_ARRIVAL) or "1"
            found[table] = sorted(map(repr, connection.execute(f"SELECT {columns} FROM {table}")))
    found["searchable"] = connection.execute("SELECT count(*) FROM turn_search WHERE turn_search MATCH 'cart'").get
    connection.close()
    return found
