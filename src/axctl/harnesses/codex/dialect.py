"""Codex's hooks: the common shape, but a command's result comes with no exit code."""

from axctl.harnesses.dialect import Dialect, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Payload


class CodexDialect(Dialect):
    reports_failures = False

    def recognises(self, payload: "Payload") -> bool:
        return "/rollout-" in text_at(payload, "transcript_path")
