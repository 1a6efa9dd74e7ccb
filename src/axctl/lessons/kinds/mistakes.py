"""What the kinds that are mined from fix pairs share."""

from collections.abc import Iterable, Sequence
from typing import cast

from axctl.lessons import sightings, upkeep
from axctl.lessons.measuring import MeasuredByEvidence
from axctl.lessons.mining import Recurrence, Sighting, recurrences
from axctl.lessons.model import Candidate, History, Lesson, Reach, home_of
from axctl.lessons.wording import Wording, worded
from axctl.store.database import Store


def candidate(found: Recurrence, wording: Wording) -> Candidate:
    return Candidate(
        text=wording.text,
        kind=wording.kind,
        key=found.key,
        scope=cast(Reach, found.scope),
        repository_id=found.hits[0].repository_id,
        harness=found.harness,
        mistake=wording.mistake,
        fix=wording.fix,
        error=wording.error,
        trigger=wording.trigger,
        is_harmless=not wording.risk,
        warning=wording.risk,
        evidence=found.hits,
        fix_pairs=len({hit.root_id for hit in found.fix_pairs}),
    )


class Mistakes(MeasuredByEvidence):
    def __init__(self, name: str, *subjects: str) -> None:
        self.name, self._subjects = name, subjects

    def observe(self, history: History) -> Sequence[Sighting]:
        return [hit for hit in history.shared(sightings.load) if hit.subject.partition(":")[0] in self._subjects]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return (found for found in recurrences(list(seen)) if not found.merged_into)

    def word(self, group: Recurrence) -> Candidate:
        return candidate(group, worded(group))

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return upkeep.why_ended(store, lesson.trigger, home_of(lesson), lesson.last_seen or "")
