"""A call fails. What got past it makes the lesson a `command` or a `prerequisite`; with no such fix it is `missing`."""

from axctl.lessons.kinds.mistakes import Mistakes

KIND = Mistakes("command", "error", "word", "program", "module", "skill", "tool", "agent")
