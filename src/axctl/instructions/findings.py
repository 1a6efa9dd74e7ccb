"""What the audit can find, and what would mend it."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from axctl.base.records import content_id
from axctl.base.redaction import redact
from axctl.base.steps import NextStep, step
from axctl.checks.language import CheckData
from axctl.instructions.inventory import File
from axctl.instructions.rates import BeforeAfter
from axctl.lessons.model import Evidence
from axctl.lessons.replay import Example

Kind = Literal["causes_failures", "unread", "broken", "restated", "stale"]
BY_HARM: tuple[Kind, ...] = ("causes_failures", "unread", "broken", "restated", "stale")
_ID_LENGTH = 6


@dataclass(frozen=True)
class Mend:
    description: str
    # Gives the whole new text of each file, by path. Few mends are ever asked for theirs.
    rewrites: Callable[[], dict[str, str]] = dict
    # A check to enforce, with the lesson that has it or else the text of a new one, and its breaches so far.
    check: CheckData | None = None
    lesson_id: str | None = None
    lesson_text: str = ""
    breaches: Callable[[], list[Evidence]] = list


def correcting(file: File, number: int, line: str | None) -> Mend | None:
    """Only wrong words are ever changed. What else a line says is for a person to keep or drop."""
    lines = file.document.lines
    if line is None or line == lines[number - 1]:
        return None
    return Mend("Correct the line", lambda: {file.path: "\n".join([*lines[: number - 1], line, *lines[number:]])})


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Kind
    path: str
    line: int
    text: str
    line_text: str
    # The top-level sessions that it misled, that broke it, or that said it again.
    sessions: int
    examples: list[Example]
    rates: BeforeAfter | None
    fails_strict: bool
    fix: NextStep


@dataclass(frozen=True)
class RawFinding:
    """A finding as its recogniser gives it."""

    kind: Kind
    file: File
    # None for the whole file.
    line: int | None
    text: str
    # None when no edit can be right without judgment; then `advice` is the next step.
    mend: Mend | None
    # What tells it from another finding in the same file.
    subject: str = ""
    sessions: int = 0
    examples: list[Example] = field(default_factory=list)
    rates: BeforeAfter | None = None
    is_gone: bool = False
    advice: NextStep | None = None

    @property
    def id(self) -> str:
        """It does not depend on where the lines break, which mending another finding may change."""
        return content_id(self.kind, self.file.name, self.subject)[:_ID_LENGTH]

    def shown(self) -> Finding:
        return Finding(
            self.id,
            self.kind,
            self.file.name,
            self.line or 1,
            redact(self.text),
            redact(self.file.document.lines[self.line - 1].strip()) if self.line else "",
            self.sessions,
            self.examples,
            self.rates,
            self.is_gone or self.kind in ("stale", "unread"),
            step(self.mend.description, "instructions fix", self.id) if self.mend else self.advice or self._by_hand(),
        )

    def _by_hand(self) -> NextStep:
        arguments = [f"+{self.line or 1}", self.file.name if self.file.owner == "project" else self.file.path]
        return NextStep("This takes your judgment", f"$EDITOR {shlex.join(arguments)}", "edit", arguments, {})
