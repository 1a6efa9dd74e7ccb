"""The shell or the sandbox refuses something."""

from collections.abc import Iterable, Sequence

from axctl.lessons.fixes.subjects import OF_THE_MACHINE
from axctl.lessons.kinds.mistakes import Mistakes
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, grouped, in_order, recurrences


class Environment(Mistakes):
    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """A shell that rejects an unmatched pattern does so in an option and in a path alike."""
        patterns = in_order(hit for hit in seen if hit.about.name == "glob")
        for hits in grouped(patterns, lambda hit: hit.about.shell, LEAST_SESSIONS):
            *others, key = sorted({hit.subject for hit in hits})
            yield Recurrence(key, "machine", hits, None, former_keys=tuple(others))
        yield from recurrences(hit for hit in seen if hit.about.name != "glob")


KIND = Environment("environment", *OF_THE_MACHINE)
