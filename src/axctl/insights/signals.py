"""How many of each signal the graph holds."""

import sys

from axctl.base.period import ALL_TIME
from axctl.skills.taste import taste
from axctl.skills.usage import recovery, skill_graph
from axctl.store.database import Store
from axctl.store.scope import SESSION_IN_SCOPE, Scope

_SESSIONS = f"(SELECT id FROM session WHERE {SESSION_IN_SCOPE})"
_COUNTED = {
    "sessions": "session WHERE id",
    "corrections": "turn WHERE intent = 'correction' AND session_id",
    "friction": "friction WHERE session_id",
    "diagnostics": "diagnostic WHERE session_id",
}


def signal_counts(store: Store, scope: Scope) -> dict[str, int]:
    """For sessions in scope. Skill signals are worked out when read, so theirs are for all time."""
    return {
        **{
            name: store.value(f"SELECT count(*) FROM {rows} IN {_SESSIONS}", scope.parameters)
            for name, rows in _COUNTED.items()
        },
        "skill_mentions": sum(skill.mentions for skill in taste(store, period=ALL_TIME, limit=None).rows),
        "skill_pairs": sum(edge.count for edge in skill_graph(store)),
        "skill_recoveries": sum(skill.hits for skill in recovery(store, limit=sys.maxsize)),
    }
