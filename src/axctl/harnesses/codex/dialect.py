"""Codex's hooks: the common shape, but a command's result comes with no exit code."""

from axctl.harnesses.dialect import Dialect, text_at, transcript_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Payload


class CodexDialect(Dialect):
    reports_failures = False

    def recognises(self, payload: "Payload") -> bool:
        return "/rollout-" in text_at(payload, "transcript_path")

    def keeps_answer_in_view(self, payload: "Payload") -> bool:
        """The desktop app and the editor extension show a turn's last message, and fold the rest away."""
        header = transcript_header(payload).get("payload")
        return text_at(header, "source") == "cli" or text_at(header, "originator") == "codex-tui"

    def shows_notices(self, payload: "Payload") -> bool:
        return not transcript_header(payload) or self.keeps_answer_in_view(payload)
