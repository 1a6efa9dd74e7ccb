"""A call fails. What got past it makes the lesson a `command` or a `prerequisite`; with no such fix it is `missing`."""

from axctl.lessons.fixes.subjects import OF_A_COMMAND, OF_A_HARNESS
from axctl.lessons.kinds.mistakes import Mistakes

KIND = Mistakes("command", *OF_A_COMMAND, *OF_A_HARNESS, "word")
