"""Give each turn its act, polarity and signal."""

from axctl.feedback import turn_signals
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, Stage, refresh_changed

_TURNS = f"""
    SELECT session_id, seq, ts, role, intent, iif(kind = 'human', text, substr(text, 1, {turn_signals.REPLY_OPENING}))
    FROM turn WHERE session_id IN {CHANGED} AND (kind = 'human' OR intent = 'assistant')"""


def _refresh(store: Store, changed: dict[str, str]) -> int:
    rows = [
        (*place, *analysis)
        for *place, intent, text in store.rows(_TURNS, changed)
        if (analysis := turn_signals.analyse(intent, text))
    ]
    store.run(f"DELETE FROM turn_analysis WHERE session_id IN {CHANGED}", changed)
    store.run_many(f"INSERT OR REPLACE INTO turn_analysis VALUES (?{', ?' * 8})", rows)
    return len(rows)


def run(context: Context) -> Counts:
    return {"analysed": refresh_changed(context, "turn-analysis", turn_signals.VERSION, _refresh)}


STAGE = Stage("turn-analysis", run)
