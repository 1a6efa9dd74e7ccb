"""Lint is red, a formatter runs, and lint passes with no edit between."""

from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.kinds.mistakes import Steps
from axctl.lessons.mining import Sighting
from axctl.shell import harmless


class Formatter(Steps):
    def cause(self, hit: Sighting) -> str:
        """The files given to a formatter differ from one time to the next."""
        return first_attempt(hit.fix).name


KIND = Formatter("formatter", harmless.formats, "{check} has failed here on formatting, which {step} then fixed.")
