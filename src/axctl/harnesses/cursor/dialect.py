"""Cursor's hooks. It also runs Claude Code's, and sends them these same payloads."""

import json

from axctl.harnesses.dialect import Dialect, finished, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Answer, Payload


class CursorDialect(Dialect):
    after_compaction = "keeps"

    def common_name(self, event: str) -> str:
        return "UserPromptSubmit" if event == "beforeSubmitPrompt" else super().common_name(event)

    def translate(self, payload: "Payload") -> "Payload":
        name, roots = text_at(payload, "hook_event_name"), payload.get("workspace_roots")
        common = payload | {
            "hook_event_name": self.common_name(name),
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            # A user's hooks start in ~/.cursor, and `cwd` is often empty.
            "cwd": payload.get("cwd") or (roots[0] if isinstance(roots, list) and roots else ""),
        }
        if name == "postToolUse":
            output, code = _result(text_at(payload, "tool_output"))
            return finished(common, output, has_failed=bool(code))
        if name == "postToolUseFailure":
            return finished(common, text_at(payload, "error_message"), has_failed=True)
        if name == "stop" and payload.get("status", "completed") != "completed":
            return common | {"hook_event_name": ""}
        return common | {"stop_hook_active": bool(payload.get("loop_count"))}

    def is_attended(self, payload: "Payload") -> bool:
        from axctl.harnesses import terminals

        above = [words[0] for _, words in terminals.ancestors()]
        if any("cursor-agent" in program for program in above):
            return terminals.is_attended("cursor-agent", ("-p", "--print", "acp"))
        return any("Cursor.app/" in program or program.endswith("/cursor") for program in above)

    def context(self, event: str, text: str) -> "Answer":
        return {"additional_context": text} | ({"continue": True} if event == "beforeSubmitPrompt" else {})

    def deny(self, event: str, reason: str) -> "Answer":
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def proceed(self, event: str, reason: str) -> "Answer":
        return {"followup_message": reason}

    def shows_notices(self, payload: "Payload") -> bool:
        return False


def _result(written: str) -> "tuple[str, object]":
    """A shell's output and exit code come as JSON inside a string."""
    try:
        result = json.loads(written)
    except ValueError:
        return written, None
    if not isinstance(result, dict) or "exitCode" not in result:
        return written, None
    return "\n".join(filter(None, (text_at(result, key) for key in ("stdout", "stderr", "output")))), result["exitCode"]
