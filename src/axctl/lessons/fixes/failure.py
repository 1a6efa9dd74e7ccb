"""A failure that is waiting for its fix."""

from msgspec import Struct

from axctl.base.records import Mistake, MistakeKind, ToolCall, content_id
from axctl.base.text import one_line
from axctl.lessons.fixes.attempts import Attempt
from axctl.lessons.fixes.subjects import OF_A_HARNESS, OF_THE_MACHINE, Subject, subject_of

ERROR_LENGTH = 120
LONGEST_COMMAND = 500
_KINDS: dict[str, MistakeKind] = {
    "path": "path",
    **dict.fromkeys(("program", "module", *OF_A_HARNESS), "missing"),
    **dict.fromkeys(OF_THE_MACHINE, "environment"),
}


class Failure(Struct):
    """A mistake, with what is needed to recognise its fix."""

    mistake: Mistake
    # The simple commands that may be to blame.
    suspects: list[Attempt] = []
    # The word of the command that the error names.
    word: str | None = None
    # A check that ran and found something, which is usually the work itself.
    is_finding: bool = False
    # The error line and the one after it, which may name the argument that was wrong.
    said: str = ""
    # The commands since that could have prepared the way, oldest first.
    steps: list[Attempt] = []
    # The id and turn of the call that ran each of those, by its text.
    step_calls: dict[str, tuple[str, int]] = {}
    calls: int = 1
    # When the shell had been left in a subdirectory: where it came from, and the way from there.
    root: str | None = None
    way_down: str = ""

    @property
    def about(self) -> Subject:
        return subject_of(self.mistake.subject)


def failure_of(
    call: ToolCall,
    about: Subject,
    mistake: str,
    line: str,
    suspects: list[Attempt] | None = None,
    word: str | None = None,
) -> Failure:
    record = Mistake(
        content_id(call.id, about),
        call.ts,
        call.id,
        call.turn_seq,
        _KINDS.get(about.noun, "command"),
        str(about),
        mistake[:LONGEST_COMMAND],
        one_line(line, ERROR_LENGTH),
        hidden=call.status == "ok",
    )
    return Failure(record, suspects or [], word)
