"""The shell or the sandbox refuses something."""

from collections.abc import Iterable, Sequence

from axctl.base.patterns import lazy_pattern
from axctl.lessons.fixes.subjects import OF_THE_MACHINE
from axctl.lessons.kinds.mistakes import Mistakes
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, grouped, in_order, recurrences

# A URL's query, a package's extras, or a name for `find`.
_FOR_THE_PROGRAM = lazy_pattern(r"[?\[]|^\*[^/]*$")


class Environment(Mistakes):
    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """A shell that rejects an unmatched pattern does so in an option and in a path alike."""
        patterns = in_order(hit for hit in seen if hit.about.name == "glob")
        for hits in grouped(patterns, lambda hit: hit.about.shell, LEAST_SESSIONS):
            # A look for files that are not there fails in any shell, and its error is the answer.
            if any(hit.about.detail == "option" or _FOR_THE_PROGRAM.search(hit.mistake) for hit in hits):
                *others, key = sorted({hit.subject for hit in hits})
                yield Recurrence(key, "machine", hits, None, former_keys=tuple(others))
        yield from recurrences(hit for hit in seen if hit.about.name != "glob")


KIND = Environment("environment", *OF_THE_MACHINE)
