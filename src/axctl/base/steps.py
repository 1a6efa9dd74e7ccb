"""What to do next, as a result suggests it."""

import shlex
from dataclasses import dataclass, field

Option = str | int | bool | list[str]


@dataclass(frozen=True)
class NextStep:
    description: str
    # The shell line.
    command: str
    # The same as data, when it is one of ax's own: `sessions show`, its arguments, and its flags by name.
    action: str | None = None
    arguments: list[str] = field(default_factory=list)
    options: dict[str, Option] = field(default_factory=dict)


def _flag(name: str, value: Option) -> str:
    if value is True:
        return f"--{name}"
    return f"--{name}={shlex.quote(','.join(value) if isinstance(value, list) else str(value))}"


def step(description: str, action: str, *arguments: str, **options: Option | None) -> NextStep:
    """`step("Try it", "improve accept", id, trial=True)`. Options that are None or False are left out."""
    given = {
        name.strip("_").replace("_", "-"): value
        for name, value in options.items()
        if value is not None and value is not False
    }
    flags, words = [_flag(name, value) for name, value in given.items()], list(map(shlex.quote, arguments))
    looks_like_flag = any(word.startswith("-") for word in arguments)
    line = [*flags, "--", *words] if looks_like_flag else [*words, *flags]
    return NextStep(description, " ".join(["ax", action, *line]), action, list(arguments), given)
