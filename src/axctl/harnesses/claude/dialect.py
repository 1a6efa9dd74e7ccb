"""Claude Code's hooks, whose shape is the common one."""

import os

from axctl.harnesses.dialect import Dialect, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Answer, Payload


class ClaudeDialect(Dialect):
    def borrower(self, payload: "Payload") -> str | None:
        if "cursor_version" in payload:
            return "cursor"
        # A harness started from Copilot's shell inherits the variable, but sends no timestamp.
        if "COPILOT_CLI" in os.environ and "timestamp" in payload:
            return "copilot"
        return "codex" if "/rollout-" in text_at(payload, "transcript_path") else None

    def proceed(self, event: str, reason: str) -> "Answer":
        # A block would be shown as "Stop hook reported a problem". A subagent continues for nothing else.
        return self.context(event, reason) if event == "Stop" else super().proceed(event, reason)

    def shows_notices(self, payload: "Payload") -> bool:
        return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
