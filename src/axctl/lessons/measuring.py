"""How often some sessions had a lesson's problem."""

import json
from collections import Counter

from axctl.lessons.model import Lesson, Measure
from axctl.store.database import Store

_ROOTS = "root_id IN (SELECT value FROM json_each(:roots))"
_AT_WORK = f"SELECT DISTINCT root_id FROM session WHERE {_ROOTS} AND tool_calls > 0"
_HITS = f"SELECT root_id FROM lesson_hit WHERE lesson_id = :lesson AND {_ROOTS}"


class MeasuredByEvidence:
    """Defaults for a kind: a session had the problem when it is among the evidence, and the lesson never ends."""

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure | None:
        known = {"lesson": lesson.id, "roots": json.dumps(root_ids)}
        occurrences = Counter(store.column(_HITS, known))
        return Measure({*store.column(_AT_WORK, known), *occurrences}, occurrences)

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None
