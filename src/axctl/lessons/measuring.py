"""How often some sessions had a lesson's problem."""

import json
from collections import Counter

from axctl.briefing import triggers
from axctl.lessons import kinds, table
from axctl.lessons.model import UNSUPPORTED, Lesson, Measure
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_ROOTS = "root_id IN (SELECT value FROM json_each(:roots))"
_AT_WORK = f"SELECT DISTINCT root_id FROM session WHERE {_ROOTS} AND tool_calls > 0"
_HITS = f"SELECT root_id, coalesce(ref, mistake_id) FROM lesson_hit WHERE lesson_id = :lesson AND {_ROOTS}"
# The last column says whether it failed for a reason that the lesson's evidence has too.
_FAILURES = f"""
    WITH known AS MATERIALIZED (
        SELECT DISTINCT subject FROM lesson_hit AS hit
        JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id WHERE lesson_id = :lesson)
    SELECT root_id, call.id, command, target, call.cwd, checkout.path, output, subject IN known
    FROM session CROSS JOIN tool_call AS call ON call.session_id = session.id
    LEFT JOIN checkout ON checkout.id = checkout_id
    LEFT JOIN mistake ON mistake.session_id = session.id AND mistake.turn_seq = call.turn_seq AND call_id = call.id
    WHERE {_ROOTS} AND (is_failure OR subject NOT NULL)"""


def measure(store: Store, lesson_id: str, root_ids: list[str]) -> Measure | None:
    """By its check, or else as its kind measures it. None when nothing would recognise the problem."""
    if not (lesson := table.get(store, lesson_id)):
        return None
    where = store.value(f"SELECT repository_id FROM session WHERE {_ROOTS}", {"roots": json.dumps(root_ids[:1])})
    policy = Policy(store)
    # A lesson for all may have been given its check in one repository.
    checks = (policy.standing(lesson, place).check for place in (where, *(() if where else policy.exceptions(lesson))))
    if check := next(filter(None, checks), None):
        from axctl.lessons import replay

        return replay.measure(store, check, root_ids) if root_ids else Measure(set(), Counter())
    if lesson.mined_by in kinds.KINDS:
        return kinds.kind(lesson.mined_by).measure(store, lesson, root_ids)
    # Nothing adds to an outside lesson's evidence by itself, so a lack of new evidence shows nothing.
    return MeasuredByEvidence().measure(store, lesson, root_ids) if lesson.trigger else None


class MeasuredByEvidence:
    """Defaults for a kind: the problem is its evidence and any failure that its trigger knows, and it never ends."""

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure | None:
        if lesson.retired_reason == UNSUPPORTED:
            return None
        known = {"lesson": lesson.id, "roots": json.dumps(root_ids)}
        times = set(store.rows(_HITS, known))
        # The same mistake counts even when another fix followed it, and so made it the evidence of another lesson.
        for root_id, call_id, *call, output, is_known in store.each(_FAILURES, known) if lesson.trigger else ():
            is_made = not {"words", "path", "name"} & lesson.trigger.keys() or triggers.is_attempted(
                lesson.trigger, *call
            )
            if is_made and (is_known or triggers.shows_error(lesson.trigger, output)):
                times.add((root_id, call_id))
        occurrences = Counter(root_id for root_id, _ in times)
        return Measure({*store.column(_AT_WORK, known), *occurrences}, occurrences)

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None
