"""Mine lessons from the mistakes of the whole history."""

from axctl.lessons import pacing, ranking
from axctl.lessons import refreshing as lessons
from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    store = context.store
    # A machine may have no session of its own, and still hold lessons from its team.
    has_new_rules = store.value("SELECT version FROM stage_mark WHERE stage = 'lessons'") != lessons.VERSION
    if not has_new_rules and pacing.can_wait(store):
        return {"lessons": lessons.refresh(store, has_new_evidence=False)}
    with marks.changed_sessions(store, "lessons", lessons.VERSION) as changed:
        count = lessons.refresh(store, has_new_evidence=has_new_rules or bool(changed))
        if has_new_rules or changed:
            ranking.note_likelihoods(store)
    return {"lessons": count}


STAGE = Stage("lessons", run)
