"""Session ids cut short for tables, so that each can still be pasted back."""

import re
from collections.abc import Iterable

from axctl.store.database import Store

_SHORT_ID = 8
_LEAST_SAVING = 4
# As in `agent-` and `ses_`, which tell no sessions apart.
_KIND_OF_ID = re.compile(r"[a-z]{2,7}[-_]")


def short_ids(store: Store, session_ids: Iterable[str]) -> dict[str, str]:
    """For each id, a short prefix that no other session has."""
    sql = """SELECT (SELECT max(id) FROM session WHERE id < ?1), (SELECT min(id) FROM session WHERE id > ?1)"""
    short = {}
    for session_id in set(session_ids):
        [neighbours] = store.rows(sql, (session_id,))
        shortest = _SHORT_ID + (kind.end() if (kind := _KIND_OF_ID.match(session_id)) else 0)
        prefixes = (session_id[:length] for length in range(shortest, len(session_id) - _LEAST_SAVING))
        unique = (text for text in prefixes if not any(other and other.startswith(text) for other in neighbours))
        short[session_id] = next(unique, session_id)
    return short


def short_id(store: Store, session_id: str) -> str:
    return short_ids(store, [session_id])[session_id]
