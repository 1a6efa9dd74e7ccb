"""What to do next, as a result suggests it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NextStep:
    description: str
    command: str
