"""Give every model in the graph its price."""

from axctl.ingest import pricing
from axctl.ingest.request import Context, Counts, Stage


def run(context: Context) -> Counts:
    return {"models": pricing.update(context.store)}


STAGE = Stage("pricing", run, is_derive=False)
