"""A path does not exist, and a similar one does."""

from axctl.lessons.kinds.mistakes import Mistakes

KIND = Mistakes("path", "path")
