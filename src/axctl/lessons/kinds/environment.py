"""The shell or the sandbox refuses something."""

from axctl.lessons.kinds.mistakes import Mistakes

KIND = Mistakes("environment", "shell", "sandbox")
