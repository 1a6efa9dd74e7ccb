"""Codex's tool calls. It has no error flag, so outcomes come from structured events and output headers."""

import re
import shlex
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from axctl.records import CallKind, CallStatus, ToolCall
from axctl.rules.redaction import storable
from axctl.rules.shell import shell_script
from axctl.sources.lines import json_object
from axctl.sources.recorder import FAILED_OUTPUT_LIMIT, Recorder, storable_json, text_of

_CALL_KINDS: dict[str, CallKind] = {
    **dict.fromkeys(("exec_command", "shell_command", "shell", "local_shell", "container.exec"), "shell"),
    **dict.fromkeys(("write_stdin", "wait"), "poll"),
    "apply_patch": "edit",
    "update_plan": "plan",
    "spawn_agent": "spawn",
    "view_image": "read",
}
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_HEADER_OPENINGS = ("Command:", "Chunk ID:", "Wall time", "Exit code:", "Process ")
_HEADERLESS: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("blocked", re.compile(r"(?:Command|Tool call) blocked by \w+ hook")),
    ("cancelled", re.compile(r"(?:Wall time: .*\n)?aborted(?: by user|$)")),
    ("rejected", re.compile(r".{0,200}rejected by user")),
    ("error", re.compile(r"(?:exec_command|write_stdin|apply_patch verification|collab spawn) failed|failed to parse")),
)
_PATCH_FILE = re.compile(r"\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)")
_STRUCTURED_RESULTS = {
    "exec_command_end": "exec_command",
    "CommandExecution": "exec_command",
    "patch_apply_end": "apply_patch",
    "FileChange": "apply_patch",
    "mcp_tool_call_end": "mcp",
    "McpToolCall": "mcp",
}


def content_text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(text for block in content if (text := text_of(json_object(block).get("text"))))
    return text_of(content) or ""


def _command_line(command: object) -> str | None:
    if isinstance(command, list):
        words = [str(word) for word in command]
        return shell_script(words) or shlex.join(words)
    return text_of(command)


def _patch_changes(patch: str) -> dict[str, tuple[int, int]]:
    changes: dict[str, list[str]] = {}
    signs: list[str] = []
    for line in patch.split("\n"):
        if header := _PATCH_FILE.match(line):
            signs = changes.setdefault(header[1].strip(), [])
        else:
            signs.append(line[:1])
    return {path: (signs.count("+"), signs.count("-")) for path, signs in changes.items()}


class CodexTools(Struct):
    reply_key: str | None = None
    # Commands still running, by process number: the call and its output so far.
    running: dict[str, tuple[str, str]] = {}
    patches: dict[str, dict[str, tuple[int, int]]] = {}

    def reply(self, recorder: Recorder, key: str, text: str) -> None:
        self.reply_key = key
        recorder.reply(key, text)

    def end_reply(self) -> None:
        self.reply_key = None

    def response_item(self, recorder: Recorder, item: dict[str, Any], line_key: str) -> None:
        kind = str(item.get("type"))
        key = recorder.local(text_of(item.get("call_id")) or line_key)
        if kind.endswith("_output"):
            self.end_reply()
            self._output(recorder, key, content_text(item.get("output")))
        elif kind.endswith("_call"):
            name = text_of(item.get("name")) or kind.removesuffix("_call")
            if str(item.get("namespace")).startswith("mcp__"):
                name = f"{item['namespace'].rstrip('_')}__{name.lstrip('_')}"
            given = item.get("arguments") or item.get("action") or item.get("input")
            self._call(recorder, key, name, json_object(given) or ({"input": given} if given else {}))
            if "call_id" not in item:  # The server ran it, as with a web search.
                recorder.result(key, "ok", "")

    def _call(self, recorder: Recorder, key: str, name: str, arguments: dict[str, Any]) -> ToolCall:
        if not self.reply_key:
            self.reply(recorder, key, "")
        kind = _CALL_KINDS.get(name) or ("mcp" if name.startswith("mcp__") else "other")
        command = _command_line(arguments.get("cmd") or arguments.get("command")) if kind == "shell" else None
        target = arguments.get("path")
        if kind == "edit":
            self.patches[key] = _patch_changes(text_of(arguments.get("input")) or "")
            target = next(iter(self.patches[key]), None)
        call = recorder.call(key, name, kind, arguments, command=command, target=target, cwd=arguments.get("workdir"))
        call.native_id = key.partition("/")[2]
        if kind == "plan" and isinstance(steps := arguments.get("plan"), list):
            recorder.plan(key, [(step.get("step"), step.get("status")) for step in map(json_object, steps)])
        return call

    def _output(self, recorder: Recorder, key: str, text: str) -> None:
        if not (call := recorder.open_calls.get(key)):
            return
        header, body = "", text
        if text.startswith(_HEADER_OPENINGS) and "\nOutput:" in text:
            header, _, body = text.partition("\nOutput:")
            body = body.removeprefix("\n")
        elif text.startswith('{"output"') and (wrapped := json_object(text)):
            header, body = f"Exit code: {json_object(wrapped.get('metadata')).get('exit_code')}", str(wrapped["output"])
        codes = _EXIT_CODE.findall(header)
        code = int(codes[-1]) if codes else None
        if not header:
            status: CallStatus = next((status for status, pattern in _HEADERLESS if pattern.match(text)), "ok")
            self._finish(recorder, key, status, text)
        elif call.kind == "poll":
            self._poll(recorder, str(json_object(call.input).get("session_id")), code, body)
            recorder.result(key, "ok", body)
        elif code is None and (process := _RUNNING.search(header)):
            self.running[process[1]] = (key, storable(body, FAILED_OUTPUT_LIMIT))
        else:
            self._finish(recorder, key, "error" if code else "ok", body, code)

    def _poll(self, recorder: Recorder, process: str, code: int | None, body: str) -> None:
        """What a poll reports belongs to the command that started the process."""
        if process not in self.running:
            return
        key, output = self.running.pop(process)
        if code is None:
            self.running[process] = (key, storable(output + body, FAILED_OUTPUT_LIMIT))
        else:
            self._finish(recorder, key, "error" if code else "ok", output + body, code)

    def _finish(self, recorder: Recorder, key: str, status: CallStatus, output: str, code: int | None = None) -> None:
        changes = self.patches.pop(key, {})
        if (call := recorder.result(key, status, output, exit_code=code)) and status == "ok":
            for path, (additions, deletions) in changes.items():
                recorder.edited(call, path, additions, deletions, "patch")

    def structured_result(self, recorder: Recorder, event: dict[str, Any], line_key: str) -> None:
        """Finish a call from its event. A call made inside a script has no other record."""
        if not (name := _STRUCTURED_RESULTS.get(str(event.get("type")))):
            return
        native_id = text_of(event.get("call_id") or event.get("id")) or line_key
        key = recorder.local(native_id)
        if native_id.startswith("exec-"):
            self._call_from_script(recorder, key, name, event)
        code = event.get("exit_code") if isinstance(event.get("exit_code"), int) else None
        result = json_object(event.get("result"))
        answer = json_object(result.get("Ok")) or result
        has_failed = code or event.get("status") == "failed" or event.get("success") is False
        status: CallStatus = "error" if has_failed or "Err" in result or answer.get("isError") else "ok"
        output = event.get("aggregated_output") or event.get("stderr") or event.get("stdout") or result.get("Err")
        text = content_text(output or answer.get("content"))
        self._finish(recorder, key, "rejected" if event.get("status") == "declined" else status, text, code)
        self.running = {process: entry for process, entry in self.running.items() if entry[0] != key}

    def _call_from_script(self, recorder: Recorder, key: str, name: str, event: dict[str, Any]) -> None:
        if name == "mcp":
            invocation = json_object(event.get("invocation")) or event
            name = f"mcp__{invocation.get('server')}__{invocation.get('tool')}"
            self._call(recorder, key, name, {}).input = storable_json(invocation.get("arguments"))
        elif name == "apply_patch":
            changes = json_object(event.get("changes")).items()
            patch = "".join(f"*** Update File: {path}\n{change.get('unified_diff', '')}\n" for path, change in changes)
            self._call(recorder, key, name, {"input": patch})
        else:
            directory = unquote(str(event.get("cwd") or "").removeprefix("file://"))
            self._call(recorder, key, name, {"cmd": _command_line(event.get("command")), "workdir": directory})
