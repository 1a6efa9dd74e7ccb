"""What the audit can find, and what would mend it."""

from dataclasses import dataclass, field
from typing import Literal

from axctl.base.records import content_id
from axctl.base.redaction import redact
from axctl.base.steps import NextStep, step
from axctl.checks.language import CheckData
from axctl.instructions.inventory import File
from axctl.instructions.prose import Line
from axctl.instructions.rates import BeforeAfter
from axctl.lessons.replay import Example

Kind = Literal["causes_failures", "unread", "broken", "restated", "stale"]
BY_HARM: tuple[Kind, ...] = ("causes_failures", "unread", "broken", "restated", "stale")
_ID_LENGTH = 6


@dataclass(frozen=True)
class Rewrite:
    path: str
    # Its whole new text.
    text: str


@dataclass(frozen=True)
class Mend:
    description: str
    rewrites: list[Rewrite] = field(default_factory=list)
    # A check to enforce, with the lesson that has it or else the text of a new one.
    check: CheckData | None = None
    lesson_id: str | None = None
    lesson_text: str = ""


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
class Found:
    """A finding as its recogniser gives it."""

    kind: Kind
    file: File
    line: Line | None
    text: str
    # None when no edit can be right without judgment; then `advice` is the next step.
    mend: Mend | None
    # What tells it from another finding on the same line.
    subject: str = ""
    sessions: int = 0
    examples: list[Example] = field(default_factory=list)
    rates: BeforeAfter | None = None
    is_gone: bool = False
    advice: NextStep | None = None

    @property
    def id(self) -> str:
        """It does not depend on the line's number, which mending another finding may change."""
        return content_id(self.kind, self.file.name, self.line and self.line.text, self.subject)[:_ID_LENGTH]

    def shown(self) -> Finding:
        return Finding(
            self.id,
            self.kind,
            self.file.name,
            self.line.number if self.line else 1,
            redact(self.text),
            redact(self.line.text.strip()) if self.line else "",
            self.sessions,
            self.examples,
            self.rates,
            self.is_gone or self.kind in ("stale", "unread"),
            self.advice or step(self.mend.description if self.mend else "Mend it", "instructions fix", self.id),
        )
