"""Fold in what the hooks wrote, and give each changed session a heuristic retro."""

from axctl.ingest.request import Context, Counts, Stage
from axctl.loop.retros import refresh_heuristic
from axctl.store import journal_events, marks, retros


def run(context: Context) -> Counts:
    store = context.store
    journal_events.drop_old_progress()
    counts = {"events": journal_events.store_events(store), "posted": len(retros.store_posted(store))}
    with marks.changed_sessions(store, "retros") as changed:
        return counts | {"heuristic": refresh_heuristic(store, changed)}


STAGE = Stage("retros", run, after=("git",))
