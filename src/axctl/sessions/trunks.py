"""Which branches outlive any one piece of work."""

from axctl.base import branches
from axctl.store.database import Store

# A branch that is in use for so long, by so many sessions, is someone's trunk whatever its name.
_TRUNK_DAYS, _TRUNK_SESSIONS = 45, 20
_BUSY_BRANCHES = f"""
    SELECT stretch.branch FROM session JOIN stretch ON session_id = id WHERE repository_id IS ? GROUP BY 1
    HAVING count(DISTINCT id) >= {_TRUNK_SESSIONS}
        AND julianday(max(stretch.ended_at)) - julianday(min(stretch.started_at)) > {_TRUNK_DAYS}"""


def trunks_of(store: Store, repository_id: str | None) -> set[str | None]:
    """The branches of a repository that are no one piece of work's."""
    default = store.value("SELECT default_branch FROM repository WHERE id = ?", (repository_id,))
    return {None, default, *branches.LONG_LIVED, *store.column(_BUSY_BRANCHES, (repository_id,))}
