"""Mine lessons from the mistakes of the whole history."""

from axctl.lessons import levelling as lessons
from axctl.lessons.kinds import default_branch
from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    default_branch.note_branches(context.store)
    # A machine may have no session of its own, and still hold lessons from its team.
    has_new_rules = context.store.value("SELECT version FROM stage_mark WHERE stage = 'lessons'") != lessons.VERSION
    with marks.changed_sessions(context.store, "lessons", lessons.VERSION) as changed:
        return {"lessons": lessons.refresh(context.store, has_new_evidence=has_new_rules or bool(changed))}


STAGE = Stage("lessons", run)
