"""What ax's hooks added to the sessions that they ran in."""

from dataclasses import dataclass

from axctl.base import clock
from axctl.store.database import Store

_CHARACTERS_PER_TOKEN = 4
_PER_SESSION = """
    SELECT count(*), avg(characters), max(characters), avg(ms), avg(calls) FROM (
        SELECT total(data ->> 'characters') AS characters, total(data ->> 'latency_ms') AS ms,
            (SELECT total(tool_calls) FROM session WHERE root_id = event.session_id) AS calls
        FROM journal_event AS event WHERE ts >= ? GROUP BY session_id)"""


@dataclass(frozen=True)
class Overhead:
    """Means per session, but for `most_tokens`."""

    days: int
    sessions: int
    tokens: int
    most_tokens: int
    # Of the hooks that did something. One that stays silent records nothing.
    recorded_ms: int
    tool_calls: int


def overhead(store: Store, days: int = 30) -> Overhead | None:
    [(sessions, characters, most, ms, calls)] = store.rows(_PER_SESSION, (clock.days_ago(days),))
    if not sessions:
        return None
    tokens, most_tokens = round(characters / _CHARACTERS_PER_TOKEN), round(most / _CHARACTERS_PER_TOKEN)
    return Overhead(days, sessions, tokens, most_tokens, round(ms), round(calls))
