"""Gemini CLI's hooks: its own event names, a failed command that looks like a success, and a top-level denial."""

import os

from axctl.harnesses.dialect import Dialect, finished, text_at, transcript_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.harnesses.dialect import Answer, Payload

_EVENTS = {"BeforeAgent": "UserPromptSubmit", "BeforeTool": "PreToolUse", "AfterAgent": "Stop"}
# What it has the model answer to a summary. In a tool's output or a prompt the quotes would be escaped.
_AFTER_A_SUMMARY = b'"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]'


class GeminiDialect(Dialect):
    hears_before_a_call = False
    after_compaction = "loses"

    def hears_start(self, payload: "Payload") -> bool:
        return payload.get("source") != "clear"

    def compaction_since(self, payload: "Payload", offset: int) -> tuple[bool, int]:
        """`PreCompress` fires before every request, so only the transcript tells."""
        if not os.path.isfile(path := text_at(payload, "transcript_path")):
            return False, offset
        is_found = False
        with open(path, "rb") as file:
            file.seek(offset := min(offset, os.path.getsize(path)))
            for line in file:
                if line.endswith(b"\n"):
                    is_found, offset = is_found or _AFTER_A_SUMMARY in line, offset + len(line)
        return is_found, offset

    def common_name(self, event: str) -> str:
        return _EVENTS.get(event, event)

    def translate(self, payload: "Payload") -> "Payload":
        name = text_at(payload, "hook_event_name")
        # In the terminal, events after the start carry an id that no transcript has.
        payload = payload | {"session_id": transcript_header(payload).get("sessionId") or payload.get("session_id")}
        if name == "AfterTool":
            response = payload.get("tool_response")
            error, told = text_at(response, "error", "message"), text_at(response, "llmContent")
            is_shell = payload.get("tool_name") == "run_shell_command"
            # In a terminal the display is no text, and the model's copy has a label before its first line.
            printed = is_shell and (text_at(response, "returnDisplay") or told.partition("Output: ")[2])
            output = error or printed or told
            return finished(payload, output, has_failed=bool(error) or (is_shell and _exits_badly(told)))
        last = text_at(payload, "prompt_response")
        return payload | {"hook_event_name": self.common_name(name), "last_assistant_message": last}

    def is_attended(self, payload: "Payload") -> bool:
        from axctl.harnesses import terminals

        return terminals.is_attended("gemini", ("-p", "--prompt", "--acp", "--experimental-acp"))

    def shows_notices(self, payload: "Payload") -> bool:
        return self.is_attended(payload)

    def context(self, event: str, text: str) -> "Answer":
        """A headless run puts the start block in front of the prompt, and then attaches the files that it names."""
        if event == "SessionStart":
            from axctl.base.inert import inert

            text = inert(text)
        return super().context(event, text)

    def deny(self, event: str, reason: str) -> "Answer":
        return {"decision": "deny", "reason": reason}


def _exits_badly(told: str) -> bool:
    # The command's own output comes first, so only the last lines are Gemini's.
    return any(line.startswith("Exit Code: ") and line != "Exit Code: 0" for line in told.rsplit("\n", 4)[1:])
