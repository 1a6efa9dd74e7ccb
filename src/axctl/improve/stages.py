"""What ingest does for decisions: lessons from retros, and the measuring of experiments."""

import os
import zlib

from axctl.base import clock
from axctl.improve.verdicts import FIX_DAYS, idle_since
from axctl.store import marks
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Stage

_RETRO_RULES_VERSION = 1
_AUTHORED = "SELECT session_id, created_at FROM retro WHERE source != 'heuristic' ORDER BY 1"
_FROM_RETROS = "SELECT count(*) FROM lesson WHERE kind IN ('retro', 'retro_entry') AND retired_reason IS NULL"
_MAY_BE_RUNNING = """
    SELECT 1 FROM experiment JOIN decision USING (id) WHERE state != 'removed' AND undone_at IS NULL
    AND id NOT IN (
        SELECT entry ->> 'experiment_id' FROM decision WHERE entry ->> 'verb' = 'verdict' AND undone_at IS NULL)"""
# All that measuring reads changes one of these. Sessions finish by going idle, and commits by growing old.
_MEASURED_FROM = """
    SELECT (SELECT json_group_array(value) FROM counter),
        (SELECT json_group_array(version || ' ' || revision) FROM stage_mark WHERE stage != 'experiments'),
        (SELECT count(*) || ' ' || count(undone_at) FROM decision), (SELECT count(*) FROM journal_event),
        (SELECT json_group_array(concat_ws(' ', id, state, applied_at, is_edited, readers)) FROM experiment),
        (SELECT json_group_array(concat_ws(' ', id, retired_reason, trigger)) FROM lesson
            WHERE id IN (SELECT lesson_id FROM decision)),
        (SELECT count(*) FROM lesson_hit), (SELECT count(*) FROM learn_done), (SELECT count(*) FROM wish_restatement),
        (SELECT group_concat(stamp) FROM clone),
        (SELECT count(*) FROM git_commit WHERE ts > :ripe), (SELECT count(*) FROM reported_commit WHERE ts > :ripe),
        count(*), total(coalesce(ended_at, started_at) <= :idle), total(started_at <= :now), total(started_at <= :ripe)
    FROM session"""
_WRITTEN_FILES = "SELECT artifact_path FROM experiment WHERE state = 'applied' AND artifact_path NOT NULL"
_AWAITS_A_TASK = "SELECT 1 FROM experiment JOIN decision USING (id) WHERE state = 'task_emitted' AND undone_at IS NULL"
_MEASURED = "SELECT 1 FROM stage_mark WHERE stage = 'experiments' AND version = ?"


def _retro_lessons(context: Context) -> Counts:
    store = context.store
    if (authored := store.rows(_AUTHORED)) or store.value(_FROM_RETROS):
        version = zlib.crc32(repr([_RETRO_RULES_VERSION, authored]).encode())
        with marks.changed_sessions(store, "retro-lessons", version) as changed:
            if changed:
                from axctl.improve import retro_lessons

                retro_lessons.refresh(store)
    return {"lessons": store.value(_FROM_RETROS)}


def _digest(store: Store) -> int:
    times = {"now": clock.now(), "idle": idle_since(), "ripe": clock.days_ago(FIX_DAYS)}
    files = [os.path.getmtime(path) for path in store.column(_WRITTEN_FILES) if os.path.isfile(path)]
    return zlib.crc32(ascii([store.rows(_MEASURED_FROM, times), files]).encode())


def _experiments(context: Context) -> Counts:
    store = context.store
    if not store.value(_MAY_BE_RUNNING):
        return {}
    # Measuring again would double the time of an ingest that finds nothing new.
    if store.value(_MEASURED, (digest := _digest(store),)) and not store.value(_AWAITS_A_TASK):
        return {}
    from axctl.improve import checkpoints, lint, opportunities

    counts = {"applied": lint.notice_changes(store), "sessions": opportunities.refresh(store)}
    counts["checkpoints"] = checkpoints.compute(store).inserted
    store.run("INSERT OR REPLACE INTO stage_mark VALUES ('experiments', ?, 0)", (digest,))
    return counts


RETRO_LESSONS = Stage("retro-lessons", _retro_lessons)
EXPERIMENTS = Stage("experiments", _experiments)
