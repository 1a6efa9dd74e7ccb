"""Human turns with what came before them, as the classifiers read them."""

import json
from typing import NamedTuple

from axctl.feedback.classifiers import Window
from axctl.store.database import Parameters, Store

ELIGIBLE = "intent != 'pasted_reference'"
_REPLY_TAIL = 500
_MOST_FAILURES = 5


class Placed(NamedTuple):
    session_id: str
    turn_id: str
    seq: int
    ts: str | None
    window: Window


def windows(store: Store, condition: str, parameters: Parameters) -> list[Placed]:
    """The eligible rows of `turn_window` that meet a condition, which comes from code."""
    sql = f"""
        SELECT session_id, id, seq, ts, text, cue,
            (SELECT substr(text, -{_REPLY_TAIL}) FROM turn_row WHERE session_id = own.session_id AND seq = reply_seq),
            (SELECT json_group_array(summary) FROM (SELECT summary FROM tool_failure WHERE session_id = own.session_id
                AND turn_seq BETWEEN since_seq AND own.seq - 1 ORDER BY turn_seq DESC, seq DESC LIMIT {_MOST_FAILURES}))
        FROM turn_window AS own WHERE {ELIGIBLE} AND {condition}"""
    return [
        Placed(session_id, turn_id, seq, ts, Window(text, reply, json.loads(failures), cue))
        for session_id, turn_id, seq, ts, text, cue, reply, failures in store.rows(sql, parameters)
    ]
