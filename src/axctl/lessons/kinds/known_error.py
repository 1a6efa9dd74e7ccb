"""A well-known error, whose cause is the same wherever it is seen, keeps coming back."""

from collections.abc import Iterable, Sequence

from axctl.lessons.kinds.mistakes import SESSIONS_FOR_A_HABIT, Habits, habit
from axctl.lessons.mining import Recurrence, Sighting, grouped, in_order
from axctl.lessons.model import Candidate
from axctl.shell.known_errors import KNOWN_ERRORS, OF_A_REPOSITORY


class KnownError(Habits):
    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        yield from self.recurring([hit for hit in seen if hit.about.name in OF_A_REPOSITORY])
        others = in_order(hit for hit in seen if hit.about.name not in OF_A_REPOSITORY)
        for hits in grouped(others, self.cause, SESSIONS_FOR_A_HABIT):
            yield Recurrence(hits[0].subject, "machine", hits, None)

    def word(self, group: Recurrence) -> Candidate | None:
        known = KNOWN_ERRORS.get(group.hits[0].about.name)
        return habit(group, known.lesson, trigger={"error": group.hits[0].error}, is_harmless=True) if known else None


KIND = KnownError("known_error", "known")
