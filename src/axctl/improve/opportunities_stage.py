"""Notice applied tasks, and list the sessions that count for each running experiment."""

from axctl.store.stages import Context, Counts, Stage


def run(context: Context) -> Counts:
    store = context.store
    # Sessions finish by going idle, so this cannot wait for one to change.
    if not store.value("SELECT 1 FROM experiment WHERE locked_verdict IS NULL AND state != 'removed'"):
        return {}
    from axctl.improve import lint, opportunities

    return {"applied": lint.notice_changes(store), "sessions": opportunities.refresh(store)}


STAGE = Stage("opportunities", run)
