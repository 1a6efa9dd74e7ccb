"""Keeping the full-text indexes level with turns and calls."""

from axctl.base.search import indexed_text
from axctl.store.database import Store

_TURNS = "SELECT row, text FROM turn_words WHERE row IN turn_to_index"
_CALLS = """
    SELECT row, coalesce(command, ''), iif(is_failure OR status IN ('error', 'blocked'), output, '') FROM tool_call_row
    WHERE row IN call_to_index"""


def index_pending(store: Store) -> None:
    turns = [(row, indexed_text(text)) for row, text in store.rows(_TURNS) if text]
    store.run_many("INSERT OR REPLACE INTO turn_search (rowid, text) VALUES (?, ?)", turns)
    calls = [(row, indexed_text(command), indexed_text(error)) for row, command, error in store.rows(_CALLS)]
    store.run_many("INSERT OR REPLACE INTO call_search (rowid, command, error) VALUES (?, ?, ?)", calls)
    store.run("DELETE FROM turn_to_index; DELETE FROM call_to_index")
