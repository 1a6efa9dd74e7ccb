"""One hook event in one shape, whichever harness sent it, and the replies in that harness's words."""

import time

from axctl import harnesses
from axctl.briefing import journal, notes
from axctl.harnesses.dialect import text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.hook.calls import CallResult, HookCall

    # Replies are joined with `|`, in the order in which they were made.
    Answer = dict[str, Any]

# Given as the harness by the marketplace plugin, which several harnesses install.
PLUGIN = "plugin"
_AFTER_A_CALL = ("PostToolUse", "PostToolUseFailure")


class Event:
    def __init__(self, payload: "dict[str, Any]", name: str | None, harness: str | None, started: float) -> None:
        self._sender = harnesses.sender(None if harness == PLUGIN else harness, payload)
        self.dialect, self.harness = self._sender.dialect, self._sender.name
        self._own_name = name or text_at(payload, "hook_event_name")
        self._started = started
        self._said: list[str] = []
        self._shown: list[str] = []
        self._deliveries: list[dict[str, object]] = []
        self.payload = self.dialect.translate(payload | {"hook_event_name": self._own_name})
        # Through a plugin or another harness's settings, an event would otherwise be answered twice.
        is_borrowed = harness not in (None, self.harness)
        is_answered_elsewhere = is_borrowed and self._sender.wiring.has_own_hooks()
        # In the common shape: one of those that `hook.fire` has a handler for.
        self.name = "" if is_answered_elsewhere else self.text("hook_event_name")
        # In a subagent this is still the top-level session's id.
        self.session_id = self.text("session_id")
        self.agent_id = self.text("agent_id")
        self.cwd = self.text("cwd")
        self.is_subagent = bool(self.agent_id) or self.name.startswith("Subagent")
        # True unless a person is known to be there. Few events say; see `note_audience`.
        self.is_headless = self.payload.get("interactive") is not True
        # At a stop: a hook has already kept this turn going.
        self.is_continued = bool(self.payload.get("stop_hook_active"))
        if not self.session_id:
            raise ValueError("the event has no session_id")

    def text(self, key: str) -> str:
        return text_at(self.payload, key)

    @property
    def call(self) -> "HookCall":
        from axctl.hook.calls import HookCall

        kind = self._sender.kind_of(self.text("tool_name"))
        return HookCall(self.payload, kind, self.cwd, has_run=self.name in _AFTER_A_CALL)

    @property
    def result(self) -> "CallResult | None":
        """None before the call."""
        from axctl.hook.calls import CallResult, output_of

        if self.name not in _AFTER_A_CALL:
            return None
        has_failed = self.name == "PostToolUseFailure"
        is_known = has_failed or self.dialect.reports_failures or self.call.kind != "shell"
        return CallResult(output_of(self.payload), has_failed if is_known else None)

    def note_audience(self, transcript_says: bool | None) -> None:
        """Settle `is_headless`. It may start a process, so only a stop does it."""
        if "interactive" not in self.payload:
            is_attended = self.dialect.is_attended(self.payload) if transcript_says is None else transcript_says
            self.is_headless = not is_attended

    @property
    def keeps_answer_in_view(self) -> bool:
        return self.dialect.keeps_answer_in_view(self.payload)

    def history(self, kind: str) -> "list[dict[str, Any]]":
        return [entry for entry in journal.events(self.session_id) if entry["kind"] == kind]

    def record(self, kind: str, **fields: object) -> None:
        latency_ms = round((time.monotonic() - self._started) * 1000, 1)
        common = {"event": self.name, "harness": self.harness, "agent_id": self.agent_id, "latency_ms": latency_ms}
        if kind == "delivery":
            self._deliveries.append(common | fields)
        else:
            journal.append(self.session_id, kind, **common, **fields)

    def note_answered(self) -> None:
        """A delivery counts only once the harness has the answer that holds it."""
        for fields in self._deliveries:
            journal.append(self.session_id, "delivery", **fields)

    @property
    def room(self) -> int:
        """How much more this answer can tell the model."""
        return notes.ROOM - sum(notes.size(text) + 2 for text in self._said)

    def context(self, text: str) -> "Answer":
        """Tell the model something. The answer also holds what this event has said before."""
        self._said.append(text)
        return self.dialect.context(self._own_name, "\n\n".join(self._said))

    def deny(self, reason: str) -> "Answer":
        """Before a call: do not run it."""
        return self.dialect.deny(self._own_name, reason)

    def proceed(self, reason: str) -> "Answer":
        """At a stop: keep going. What the agent says next replaces the answer that a script or a parent gets."""
        from axctl.base.inert import inert

        # Most harnesses send it as the next prompt.
        return self.dialect.proceed(self._own_name, inert(reason))

    def notice(self, text: str) -> "Answer":
        """Show the person a line that the model does not get. Empty where nobody would see it."""
        self._shown.append(text)
        return self.dialect.notice("\n".join(self._shown)) if self.dialect.shows_notices(self.payload) else {}
