"""Mine lessons from the mistakes of the whole history."""

from axctl.lessons import levelling as lessons
from axctl.lessons.kinds import default_branch
from axctl.store import marks
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    default_branch.note_branches(context.store)
    with marks.changed_sessions(context.store, "lessons", lessons.VERSION) as changed:
        return {"lessons": lessons.refresh(context.store, has_new_evidence=bool(changed))}


STAGE = Stage("lessons", run)
