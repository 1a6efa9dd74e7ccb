"""What ingest does for decisions: lessons from retros, and the measuring of experiments."""

import zlib

from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage

_RETRO_RULES_VERSION = 1
_AUTHORED = "SELECT session_id, created_at FROM retro WHERE source != 'heuristic' ORDER BY 1"
_FROM_RETROS = "SELECT count(*) FROM lesson WHERE kind IN ('retro', 'retro_entry') AND retired_reason IS NULL"
_MAY_BE_RUNNING = """
    SELECT 1 FROM experiment JOIN decision USING (id) WHERE state != 'removed' AND undone_at IS NULL
    AND id NOT IN (
        SELECT entry ->> 'experiment_id' FROM decision WHERE entry ->> 'verb' = 'verdict' AND undone_at IS NULL)"""


def _retro_lessons(context: Context) -> Counts:
    store = context.store
    if (authored := store.rows(_AUTHORED)) or store.value(_FROM_RETROS):
        version = zlib.crc32(repr([_RETRO_RULES_VERSION, authored]).encode())
        with marks.changed_sessions(store, "retro-lessons", version) as changed:
            if changed:
                from axctl.improve import retro_lessons

                retro_lessons.refresh(store)
    return {"lessons": store.value(_FROM_RETROS)}


def _experiments(context: Context) -> Counts:
    store = context.store
    # Sessions finish by going idle, so this cannot wait for one to change.
    if not store.value(_MAY_BE_RUNNING):
        return {}
    from axctl.improve import checkpoints, lint, opportunities

    counts = {"applied": lint.notice_changes(store), "sessions": opportunities.refresh(store)}
    return counts | {"checkpoints": checkpoints.compute(store).inserted}


RETRO_LESSONS = Stage("retro-lessons", _retro_lessons)
EXPERIMENTS = Stage("experiments", _experiments)
