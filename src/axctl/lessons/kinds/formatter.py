"""Lint is red, a formatter runs, and lint passes with no edit between."""

from collections.abc import Iterable, Sequence

from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.kinds.mistakes import Mistakes
from axctl.lessons.kinds.steps import after_step, steps_taken, usual_step
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate, History
from axctl.shell import harmless


class Formatter(Mistakes):
    def observe(self, history: History) -> Sequence[Sighting]:
        return steps_taken(history, harmless.formats)

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """The files given to a formatter differ from one time to the next."""
        return usual_step(seen, "formatter", lambda hit: first_attempt(hit.fix).name)

    def word(self, group: Recurrence) -> Candidate:
        return after_step(group, "Run {step} before {check}; it fails on formatting otherwise.")


KIND = Formatter("formatter")
