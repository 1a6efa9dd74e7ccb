"""How a harness talks to a hook. Hooks load this, so it imports nothing that is slow.

The common shape is Claude Code's, which most harnesses copied. A harness overrides only what it does differently.
"""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    Payload = dict[str, Any]
    Answer = dict[str, Any]

_LONGEST_HEADER = 2**20


class Dialect:
    # Whether a shell command that exits non-zero arrives as `PostToolUseFailure`.
    reports_failures = True
    # Whether context given before a call reaches the model. If not, ax speaks after the call.
    hears_before_a_call = True
    # Whether it `starts` again with a start hook, `keeps` the start block, or `loses` it and fires none.
    after_compaction: "Literal['starts', 'keeps', 'loses']" = "starts"

    def hears_start(self, payload: "Payload") -> bool:
        """Whether context given at this start reaches the model."""
        return True

    def compaction_since(self, payload: "Payload", offset: int) -> tuple[bool, int]:
        """Where no hook reports one: whether the transcript shows a compaction past an offset, and the next offset."""
        return False, 0

    def borrower(self, payload: "Payload") -> str | None:
        """The name of another harness, when that sent the event: some run this one's hooks and plugins."""
        return None

    def common_name(self, event: str) -> str:
        return event[:1].upper() + event[1:]

    def translate(self, payload: "Payload") -> "Payload":
        """The event in the common shape. It may add `interactive`, when the harness shows that."""
        return payload

    def is_attended(self, payload: "Payload") -> bool:
        """Whether a person is there, when neither the event nor the transcript says. Asked only at a stop."""
        return False

    def keeps_answer_in_view(self, payload: "Payload") -> bool:
        """Whether the person still sees an answer once the agent has gone on after it."""
        return True

    def context(self, event: str, text: str) -> "Answer":
        """Words for the model. `event` is the harness's own name for it."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def deny(self, event: str, reason: str) -> "Answer":
        decision = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}

    def proceed(self, event: str, reason: str) -> "Answer":
        """Keep a stopping agent going."""
        return {"decision": "block", "reason": reason}

    def shows_notices(self, payload: "Payload") -> bool:
        """Whether a person would see a `notice`. News that nobody would is kept for a later session."""
        return payload.get("interactive") is not False

    def notice(self, text: str) -> "Answer":
        """A line for the person that the model does not get."""
        return {"systemMessage": text}


class PluginDialect(Dialect):
    """Where ax's own plugin sends the events. It holds the start block in the system prompt."""

    hears_before_a_call = False
    after_compaction = "keeps"


def text_at(value: object, *keys: str) -> str:
    """The text under these nested keys, or nothing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def transcript_header(payload: "Payload") -> "Payload":
    """The first line of the event's transcript; empty when there is none yet."""
    try:
        with open(text_at(payload, "transcript_path"), "rb") as file:
            header = json.loads(file.readline(_LONGEST_HEADER))
    except (OSError, ValueError):
        return {}
    return header if isinstance(header, dict) else {}


def finished(payload: "Payload", output: str, *, has_failed: bool) -> "Payload":
    """A call's result in the common shape."""
    if has_failed:
        return payload | {"hook_event_name": "PostToolUseFailure", "error": output, "tool_response": None}
    return payload | {"hook_event_name": "PostToolUse", "tool_response": output}
