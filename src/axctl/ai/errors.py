"""What can go wrong with a reply. A client's own errors pass through unchanged."""

from typing import Any

from pydantic import ValidationError

_MOST_PROBLEMS = 10


class AIError(Exception):
    """`raw` is the response that caused it."""

    def __init__(self, message: str, raw: Any = None) -> None:
        super().__init__(message)
        self.raw = raw


class InvalidOutput(AIError):
    """No reply passed validation."""


class Refused(AIError):
    """The model or a content filter declined."""


class Truncated(AIError):
    """The reply ran into a token limit."""


class TooManySteps(AIError):
    """The model still wanted tools at its last step."""


class ToolError(AIError):
    """Raise this in a tool to tell the model why the call failed."""


class AgentError(AIError):
    """A coding agent's program gave no reply."""


class AgentMissing(AgentError):
    """It is not installed, or cannot be started."""


class LoggedOut(AgentError):
    """It has no login, or its key was refused."""


class RateLimited(AgentError):
    """It hit a rate limit or a quota."""


class TooLong(AgentError):
    """The question does not fit the model."""


class TimedOut(AgentError):
    """It took too long, and was ended."""


def explain(error: ValueError) -> str:
    """What is wrong with a value, in words for the model that wrote it."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = error.errors(include_url=False, include_input=False)[:_MOST_PROBLEMS]
    return "; ".join(f"{'.'.join(map(str, problem['loc'])) or 'value'}: {problem['msg']}" for problem in problems)
