"""Fold in what the hooks wrote, and give each changed session a heuristic retro."""

from axctl.retros import table as retros
from axctl.store import journal_events, marks
from axctl.store.stages import Context, Counts, Stage

_VERSION = 3


def run(context: Context) -> Counts:
    store = context.store
    journal_events.drop_old_progress()
    counts = {"events": journal_events.store_events(store), "posted": len(retros.store_posted(store))}
    with marks.changed_sessions(store, "retros", _VERSION) as changed:
        if not changed:
            return counts | {"heuristic": 0}
        from axctl.retros.saving import refresh_heuristic

        return counts | {"heuristic": refresh_heuristic(store, changed)}


STAGE = Stage("retros", run)
