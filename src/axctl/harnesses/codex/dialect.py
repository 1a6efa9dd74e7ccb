"""Codex's hooks: the common shape, but a command's result comes with no exit code."""

import json
import os

from axctl.harnesses.dialect import Dialect, text_at, transcript_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Payload

_TAIL_BYTES = 2**19


class CodexDialect(Dialect):
    reports_failures = False

    def keeps_answer_in_view(self, payload: "Payload") -> bool:
        """The app and the editor fold away all but a turn's last message. The terminal spares one marked final."""
        return _is_terminal(transcript_header(payload)) and _last_phase(payload["transcript_path"]) == "final_answer"

    def shows_notices(self, payload: "Payload") -> bool:
        return text_at(transcript_header(payload), "payload", "source") != "exec"


def _is_terminal(header: "Payload") -> bool:
    return text_at(header, "payload", "source") == "cli" or text_at(header, "payload", "originator") == "codex-tui"


def _last_phase(path: str) -> str:
    """Of the assistant's last message. Not every model or provider gives one."""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        lines = file.read().split(b"\n")[1:-1]
    rows = (json.loads(line) for line in reversed(lines) if b'"assistant"' in line)
    return next(
        (text_at(row, "payload", "phase") for row in rows if text_at(row, "payload", "role") == "assistant"), ""
    )
