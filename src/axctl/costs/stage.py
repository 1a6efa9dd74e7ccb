"""Give every model in the graph its price."""

from axctl.costs import priced_models
from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    return {"models": priced_models.update(context.store)}


STAGE = Stage("pricing", run, is_derive=False)
