"""What the kinds that are mined from failed calls share."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from axctl.lessons import sightings, upkeep
from axctl.lessons.counter_evidence import doubt, note_working_calls, weighed
from axctl.lessons.measuring import MeasuredByEvidence
from axctl.lessons.mining import Recurrence, Sighting, agreed, grouped, in_order, recurrences
from axctl.lessons.model import Candidate, History, Lesson, home_of
from axctl.lessons.wording import candidate, failing_form, worded
from axctl.store.database import Store

# A fix pair shows its own cause. A habit has only its repeating to go on, so it takes more sessions.
SESSIONS_FOR_A_HABIT = 3


class Mistakes(MeasuredByEvidence):
    """Failures with one subject or one fix, weighed against the calls that worked."""

    def __init__(self, name: str, *nouns: str) -> None:
        self.name, self._nouns = name, nouns

    def observe(self, history: History) -> Sequence[Sighting]:
        seen = sightings.about(history, *self._nouns)
        for found in self.recurring(seen):
            # Whether a step is needed first depends on the state of things, so calls that worked say nothing of it.
            if not (found.edit and found.edit.type == "before"):
                note_working_calls(history.store, found, failing_form(found))
        return seen

    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return map(_as_narrow_as_its_error, recurrences(seen))

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return [part for found in self.recurring(seen) for part in weighed(found)]

    def word(self, group: Recurrence) -> Candidate | None:
        found = worded(group)
        # What has been used since is not missing.
        return None if found.kind == "missing" and doubt(group) else found

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return upkeep.why_ended(store, lesson.trigger, home_of(lesson), lesson.last_seen or "")


def _as_narrow_as_its_error(found: Recurrence) -> Recurrence:
    """A wrapper that rejects one word may be right for every other."""
    about, edit = found.hits[0].about, found.edit
    if about.noun != "word" or not (edit and edit.type == "wrapper" and edit.drop):
        return found
    return replace(
        found, only_with=tuple(word for word in (*about.name.split(), about.detail) if word not in edit.drop)
    )


class Habits(Mistakes):
    """The same sign in several sessions of one repository. A subclass words it."""

    def observe(self, history: History) -> Sequence[Sighting]:
        return sightings.about(history, *self._nouns)

    def cause(self, hit: Sighting) -> str:
        """Equal for the sightings of one lesson, and its key."""
        return hit.subject

    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        groups = grouped(in_order(seen), lambda hit: (hit.repository_id, self.cause(hit)), SESSIONS_FOR_A_HABIT)
        return [Recurrence(self.cause(hits[0]), "repository", hits, agreed(hits)) for hits in groups]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return self.recurring(seen)


def habit(found: Recurrence, text: str, **fields: Any) -> Candidate:
    return candidate(found, "habit", text, **fields)


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
