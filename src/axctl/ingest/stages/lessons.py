"""Mine lessons from the mistakes of the whole history."""

from axctl.ingest.request import Context, Counts, Stage
from axctl.loop import lessons
from axctl.store import marks


def run(context: Context) -> Counts:
    with marks.changed_sessions(context.store, "lessons", lessons.VERSION) as changed:
        return {"lessons": lessons.refresh(context.store, has_new_evidence=bool(changed))}


STAGE = Stage("lessons", run, after=("pricing", "skills", "commands"))
