"""Write what the hooks serve. It is always the last stage."""

from axctl.ingest.request import Context, Counts, Stage
from axctl.loop import delivery


def run(context: Context) -> Counts:
    return {"scopes": delivery.refresh_briefing(context.store)}


STAGE = Stage("briefing", run)
