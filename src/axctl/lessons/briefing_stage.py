"""Write what the hooks serve. It is always the last stage."""

from axctl.lessons import delivery
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    return {"scopes": delivery.refresh_briefing(context.store)}


STAGE = Stage("briefing", run)
