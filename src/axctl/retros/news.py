"""Whether a session has something to say that ax does not know already."""

import json
from collections.abc import Collection, Mapping
from contextlib import closing

import apsw

from axctl.base import paths
from axctl.base.records import Mistake
from axctl.retros.tally import Tally

_SESSIONS_THAT_MAKE_IT_KNOWN = 2
_FAILURES_WORTH_A_RETRO = 3
_COUNTS = ("turns", "calls", "failures", "corrections")
_KNOWN = """
    SELECT subject, error FROM mistake WHERE subject IN (SELECT value FROM json_each(?)) AND session_id != ?
    GROUP BY subject, error HAVING count(DISTINCT session_id) >= ?"""


def counts(tally: Tally) -> dict[str, int]:
    return {name: getattr(tally, name) for name in _COUNTS}


def _known(mistakes: Collection[Mistake], session_id: str) -> set[tuple[object, ...]]:
    """A hook asks, so the store is neither waited for nor migrated."""
    subjects = json.dumps([mistake.subject for mistake in mistakes])
    try:
        with closing(apsw.Connection(paths.store_file(), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
            return set(connection.execute(_KNOWN, (subjects, session_id, _SESSIONS_THAT_MAKE_IT_KNOWN)))
    except apsw.Error:
        return set()


def reason_to_ask(
    session_id: str, tally: Tally, mistakes: Collection[Mistake], before: Mapping[str, int]
) -> str | None:
    """What is new since the session had the counts `before`, in a few words for the request."""
    gained = {name: count - before.get(name, 0) for name, count in counts(tally).items()}
    if gained["corrections"] > 0 and tally.calls:
        return "the user corrected you"
    recent = [one for one in mistakes if (one.fix_turn_seq or one.turn_seq) > before.get("turns", 0)]
    known = _known(recent, session_id) if recent else set()
    if any(one.fix and (one.subject, one.error) not in known for one in recent):
        return "you got past a failure that is new here"
    failures = gained["failures"] - sum(one.calls for one in recent if (one.subject, one.error) in known)
    return f"{failures} calls failed" if failures >= _FAILURES_WORTH_A_RETRO else None
