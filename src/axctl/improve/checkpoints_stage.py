"""Compute the checkpoints that have come due."""

from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    if not context.store.value("SELECT 1 FROM experiment WHERE locked_verdict IS NULL AND state = 'applied'"):
        return {}
    from axctl.improve import checkpoints

    return {"inserted": checkpoints.compute(context.store).inserted}


STAGE = Stage("checkpoints", run)
