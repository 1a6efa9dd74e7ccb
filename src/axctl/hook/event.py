"""One hook event, in the shape that Claude Code sends. The other harnesses' are the same or are made so."""

import time

from axctl.briefing import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Answer = dict[str, Any]


class Event:
    def __init__(self, payload: "dict[str, Any]", name: str | None, harness: str | None, started: float) -> None:
        self.payload = payload
        self.name = name or self.text("hook_event_name")
        self.harness = harness or ("codex" if "/rollout-" in self.text("transcript_path") else "claude")
        # In a subagent this is still the top-level session's id.
        self.session_id = self.text("session_id")
        self.agent_id = self.text("agent_id")
        self.cwd = self.text("cwd")
        self._started = started
        if not self.session_id:
            raise ValueError("the event has no session_id")

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def history(self, kind: str) -> "list[dict[str, Any]]":
        return [entry for entry in journal.events(self.session_id) if entry["kind"] == kind]

    def record(self, kind: str, **fields: object) -> None:
        latency_ms = round((time.monotonic() - self._started) * 1000, 1)
        common = {"event": self.name, "harness": self.harness, "agent_id": self.agent_id, "latency_ms": latency_ms}
        journal.append(self.session_id, kind, **common, **fields)

    def context(self, text: str) -> "Answer":
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}
