"""Place each changed session in its threads."""

from axctl.memory.handoff import threads
from axctl.store.stages import Context, Counts, Stage, refresh_changed

_VERSION = 1


def run(context: Context) -> Counts:
    return {"sessions": refresh_changed(context, "threads", _VERSION, threads.refresh)}


STAGE = Stage("threads", run)
