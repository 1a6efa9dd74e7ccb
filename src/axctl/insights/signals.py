"""How many of each signal the graph holds."""

import sys

from axctl.skills.taste import taste
from axctl.skills.usage import recovery, skill_graph
from axctl.store.database import Store

_SESSIONS = "(SELECT id FROM session WHERE coalesce(ended_at, '') >= ?)"
_COUNTED = {
    "sessions": "session WHERE id",
    "corrections": "turn WHERE intent = 'correction' AND session_id",
    "friction": "friction WHERE session_id",
    "diagnostics": "diagnostic WHERE session_id",
}


def signal_counts(store: Store, after: str) -> dict[str, int]:
    """For sessions active since `after`. Skill signals are worked out when read, so theirs are for all time."""
    return {
        **{
            name: store.value(f"SELECT count(*) FROM {rows} IN {_SESSIONS}", (after,))
            for name, rows in _COUNTED.items()
        },
        "skill_mentions": sum(skill.mentions for skill in taste(store, days=None, limit=None).rows),
        "skill_pairs": sum(edge.count for edge in skill_graph(store)),
        "skill_recoveries": sum(skill.hits for skill in recovery(store, limit=sys.maxsize)),
    }
