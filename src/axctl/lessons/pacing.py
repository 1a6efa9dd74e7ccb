"""When mining can wait. It reads the whole history, which in a large one is too much to do for every quiet session."""

from axctl.lessons.policy import Policy
from axctl.store.database import Store

# One changed session in this many is worth a round of mining, so a smaller history is always mined.
SESSIONS_PER_CHANGE = 500
_CHANGED = "SELECT id FROM session WHERE revision > (SELECT revision FROM stage_mark WHERE stage = 'lessons')"
_IS_URGENT = f"""
    SELECT 1 FROM mistake_row WHERE session_id IN ({_CHANGED})
    UNION ALL
    SELECT 1 FROM turn_row WHERE session_id IN ({_CHANGED}) AND intent IN ('correction', 'preference')
    LIMIT 1"""


def can_wait(store: Store) -> bool:
    """Whether few sessions changed since the last round, and none of them made a mistake or was corrected."""
    changed = store.value(f"SELECT count(*) FROM ({_CHANGED})")
    if changed >= store.value("SELECT count(*) FROM session") // SESSIONS_PER_CHANGE or store.value(_IS_URGENT):
        return False
    # A verdict must not miss a session's evidence.
    policy = Policy(store)
    return not any(one.is_measured and not one.undone_at and not policy.verdict_on(one) for one in policy.log)
