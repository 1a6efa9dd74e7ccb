"""Running classifiers over the human turns of changed sessions."""

import json
from collections.abc import Sequence

from axctl.base import clock
from axctl.feedback.classifiers import Classifier, classify
from axctl.feedback.windows import windows
from axctl.store.database import Store
from axctl.store.stages import CHANGED, Context, Counts, refresh_changed


def label_turns(context: Context, stage: str, classifiers: Sequence[Classifier]) -> Counts:
    def refresh(store: Store, changed: dict[str, str]) -> int:
        rows = [
            (turn.session_id, turn.turn_id, turn.seq, turn.ts, *result[:-1], json.dumps(result.signals))
            for turn in windows(store, f"session_id IN {CHANGED}", changed)
            for result in classify(turn.window, classifiers)
        ]
        with store.transaction():
            for classifier in classifiers:
                sql = f"DELETE FROM rule_result WHERE session_id IN {CHANGED} AND classifier_key = :key"
                store.run(sql, changed | {"key": classifier.key})
                store.run("INSERT OR REPLACE INTO classifier_run VALUES (?, ?)", (classifier.key, clock.now()))
            store.run_many(f"INSERT INTO rule_result VALUES (?{', ?' * 12})", rows)
        return len(rows)

    return {"results": refresh_changed(context, stage, sum(one.version for one in classifiers), refresh, locks=False)}
