"""Copilot CLI's hooks, registered under the common event names."""

from axctl.harnesses.dialect import Dialect, finished, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Answer, Payload


class CopilotDialect(Dialect):
    after_compaction = "loses"

    def translate(self, payload: "Payload") -> "Payload":
        name = text_at(payload, "hook_event_name")
        if payload.get("session_id") == payload.get("agent_id") and payload.get("parent_agent_id"):
            payload = payload | {"session_id": payload["parent_agent_id"]}
        if "sessionId" in payload and not name:
            return payload | {"hook_event_name": "SubagentStart", "session_id": payload["sessionId"]}
        if name == "SessionStart" and payload.get("source") == "new":
            return payload | {"source": "startup"}
        if name == "PostToolUse":
            output = text_at(payload, "tool_result", "text_result_for_llm")
            return finished(payload, output, has_failed=payload.get("tool_name") == "Bash" and _exits_badly(output))
        if name == "Stop" and payload.get("parent_agent_id"):
            # `SubagentStop` follows, and says more.
            return payload | {"hook_event_name": ""}
        return payload

    def is_attended(self, payload: "Payload") -> bool:
        from axctl.harnesses import terminals

        return terminals.is_attended("copilot", ("-p", "--prompt", "--acp", "--server", "--headless"))

    def context(self, event: str, text: str) -> "Answer":
        return {"additionalContext": text}

    def shows_notices(self, payload: "Payload") -> bool:
        return False


def _exits_badly(output: str) -> bool:
    _, mark, code = output.rstrip().rpartition("with exit code ")
    return bool(mark) and code.endswith(">") and code[:-1].lstrip("-").isdigit() and code != "0>"
