"""Name the failures of changed sessions, and write what the failure hook serves."""

import os

from axctl.base import paths
from axctl.base.period import last_days
from axctl.briefing import known_failures
from axctl.store.database import Store
from axctl.store.scope import Scope
from axctl.store.stages import Context, Counts, Stage, refresh_changed

# Raise it with a rule in `shell.failure_names` or `hits`.
_VERSION = 4
_NAME, _HINTS = "failures", "failure-hints"
# Whatever the served files depend on, apart from the time, which the hook minds.
_STATE = "SELECT (SELECT value FROM counter WHERE name = 'revision') + (SELECT count(*) FROM decision)"


def _refresh(store: Store, changed: dict[str, str]) -> int:
    # An ingest with nothing new is spared these imports.
    from axctl.memory.failures import hits

    return hits.refresh(store, changed)


def run(context: Context) -> Counts:
    return {"named": refresh_changed(context, _NAME, _VERSION, _refresh)}


def _serve(context: Context) -> Counts:
    """It follows mining, since a lesson that is muted or on trial silences its failure."""
    store = context.store
    mark = (_HINTS, _VERSION, store.value(_STATE))
    is_served = store.value("SELECT 1 FROM stage_mark WHERE (stage, version, revision) = (?, ?, ?)", mark)
    if not is_served or context.request.rereads(_NAME) or not os.path.isdir(paths.data(*known_failures.FOLDER)):
        from axctl.memory.failures import serving

        serving.write(store, Scope(last_days(known_failures.DAYS)))
        store.run("INSERT OR REPLACE INTO stage_mark VALUES (?, ?, ?)", mark)
    return {}


STAGE = Stage(_NAME, run)
HINTS = Stage(_HINTS, _serve)
