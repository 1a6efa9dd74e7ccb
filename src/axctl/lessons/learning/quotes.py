"""Finding a quote in the session that is said to hold it. The author proposes, and this verifies."""

import re
from collections.abc import Container
from typing import Any

from axctl.base.redaction import storable
from axctl.base.text import one_line
from axctl.feedback.pasted import typed_parts
from axctl.lessons.model import Evidence
from axctl.store.database import Store

LONGEST_QUOTE = 300

_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_PLACE = """coalesce(root_id, session.id) AS root_id, coalesce(repository_id, '') AS repository_id,
    source AS harness, session_id, coalesce(ts, started_at, '') AS ts"""
TURNS = f"SELECT turn.id, turn.id AS ref, 'turn' AS cites, seq AS turn_seq, {_PLACE}"
CALLS = f"SELECT tool_call.id, tool_call.id AS ref, 'call' AS cites, turn_seq, {_PLACE}"
_TURNS_OF = f"""{TURNS}, text FROM turn JOIN session ON session.id = session_id
    WHERE session_id = ? AND (kind = 'human' OR NOT ?) ORDER BY seq"""
_CALLS_OF = f"""{CALLS}, part.value AS text
    FROM tool_call JOIN session ON session.id = session_id,
        json_each(json_array(coalesce(command, target, ''), output)) AS part
    WHERE session_id = ? ORDER BY is_failure DESC, seq"""


def _plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN_MARKS).split())


def holds(text: str, quote: str) -> bool:
    """White space aside. One word alone would be found anywhere, so it counts only as the whole text."""
    text, quote = _plain(text), _plain(quote)
    is_one_word = " " not in quote and len(quote) < 20 and quote.isascii()
    if is_one_word or not re.search(r"\w", quote):
        return bool(quote) and text.rstrip(".!?") == quote.rstrip(".!?")
    return quote in text


def cited(row: dict[str, Any], quote: str) -> Evidence:
    """From a row of `TURNS` or `CALLS`."""
    place = {name: value for name, value in row.items() if name != "text"}
    return Evidence(**place, quote=one_line(storable(quote), LONGEST_QUOTE))


def said(store: Store, session_id: str, quote: str, among: Container[str] | None = None) -> Evidence | None:
    """The first turn in which a person typed these words. `among` limits it to the turns with those ids."""
    for row in store.dicts(_TURNS_OF, (session_id, True)):
        is_there = (among is None or row["id"] in among) and _plain(quote) in _plain(row["text"])
        if is_there and any(holds(part, quote) for part in typed_parts(row["text"]) if part):
            return cited(row, quote)
    return None


def seen(store: Store, session_id: str, quote: str) -> Evidence | None:
    """The call or turn that holds these words, whoever wrote them."""
    rows = (*store.dicts(_CALLS_OF, (session_id,)), *store.dicts(_TURNS_OF, (session_id, False)))
    return next((cited(row, quote) for row in rows if holds(row["text"], quote)), None)
