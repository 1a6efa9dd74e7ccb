"""Codex's tool calls. It has no error flag, so outcomes come from structured events and output headers."""

import re
import shlex
from typing import Any

from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, ToolCall
from axctl.base.redaction import storable
from axctl.harnesses.codex import HARNESS
from axctl.harnesses.codex.scripts import Script, ScriptCall, calls_in
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import (
    COMMAND_LIMIT,
    EDIT_LIMIT,
    FAILED_OUTPUT_LIMIT,
    INPUT_LIMIT,
    Recorder,
    storable_json,
    text_of,
    whole_number,
)
from axctl.harnesses.reading.tools import content_text, first_edited, objects, status_of
from axctl.shell.tokens import shell_script

_EXIT_CODE = lazy_pattern(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = lazy_pattern(r"^Process running with session ID (\d+)$", re.MULTILINE)
_HEADER_OPENINGS = ("Command:", "Chunk ID:", "Wall time", "Exit code:", "Process ")
_HEADERLESS: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("blocked", lazy_pattern(r"(?:Command|Tool call) blocked by \w+ hook")),
    ("cancelled", lazy_pattern(r"(?:Wall time: .*\n)?aborted(?: by user|$)")),
    ("rejected", lazy_pattern(r".{0,200}rejected by user")),
    (
        "error",
        lazy_pattern(r"(?:exec_command|write_stdin|apply_patch verification|collab spawn) failed|failed to parse"),
    ),
)
_SCRIPT_TOOL = "exec"
_CELL = lazy_pattern(r"Script running with cell ID (\S+)")
_SCRIPT_ERROR = "Script error:"
_MOST_OPEN_SCRIPTS = 20
_MOST_KEPT_BLOCKS = 50
_STRUCTURED_RESULTS = {
    "exec_command_end": "exec_command",
    "CommandExecution": "exec_command",
    "patch_apply_end": "apply_patch",
    "FileChange": "apply_patch",
    "mcp_tool_call_end": "mcp",
    "McpToolCall": "mcp",
}


def _command_line(command: object) -> str | None:
    if isinstance(command, list):
        words = [str(word) for word in command]
        return shell_script(words) or shlex.join(words)
    return text_of(command)


class CodexTools(Struct):
    # What makes a call's id unique across threads.
    scope: str = ""
    reply_key: str | None = None
    scripts: dict[str, Script] = {}
    # Whether this release writes an event for each command that a script runs.
    reports_commands: bool = False
    # The call of each command that is still running, by process number.
    running: dict[str, str] = {}

    def reply(self, recorder: Recorder, key: str, text: str) -> None:
        self.reply_key = key
        recorder.reply(key, text)

    def end_reply(self) -> None:
        self.reply_key = None

    def response_item(self, recorder: Recorder, item: dict[str, Any], line_key: str) -> None:
        kind = str(item.get("type"))
        key = text_of(item.get("call_id")) or line_key
        if kind.endswith("_output"):
            output = item.get("output")
            self._output(recorder, key, content_text(output))
            self._script_output(
                recorder, key, [content_text([block]) for block in objects(output)] or [content_text(output)]
            )
            self.end_reply()
        elif kind == "custom_tool_call" and item.get("name") == _SCRIPT_TOOL:
            self._open_script(recorder, key, text_of(item.get("input")) or "")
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
            self.reply(recorder, self.scope + key, "")
        kind = HARNESS.kind_of(name)
        command = _command_line(arguments.get("cmd") or arguments.get("command")) if kind == "shell" else None
        target, cwd = first_edited(arguments) if kind == "edit" else arguments.get("path"), arguments.get("workdir")
        call = recorder.call(key, name, kind, arguments, scope=self.scope, command=command, target=target, cwd=cwd)
        if name == "wait" and (cell := arguments.get("cell_id")):
            self._follow_cell(key, str(cell))
        if kind == "plan" and isinstance(steps := arguments.get("plan"), list):
            recorder.plan(call.id, [(step.get("step"), step.get("status")) for step in map(json_object, steps)])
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
            self._finish(recorder, key, status_of(text, _HEADERLESS, "ok"), text)
        elif call.kind == "poll":
            self._poll(recorder, str(json_object(call.input).get("session_id")), code, body)
            recorder.result(key, "ok", body)
        elif code is None and (process := _RUNNING.search(header)):
            self.running[process[1]] = key
            recorder.keep_output(call, "unknown", body)
        else:
            self._finish(recorder, key, "error" if code else "ok", body, code)

    def _poll(self, recorder: Recorder, process: str, code: int | None, body: str) -> None:
        """What a poll reports belongs to the command that started the process."""
        key = self.running.get(process, "")
        if not (call := recorder.open_calls.get(key)):
            return
        length = (call.output_length or 0) + len(body)
        if code is None:
            recorder.keep_output(call, "unknown", call.output + body)
        else:
            del self.running[process]
            self._finish(recorder, key, "error" if code else "ok", call.output + body, code)
        call.output_length = length

    def _finish(self, recorder: Recorder, key: str, status: CallStatus, output: str, code: int | None = None) -> None:
        if (call := recorder.result(key, status, output, exit_code=code)) and status == "ok" and call.kind == "edit":
            recorder.edited(call)

    def structured_result(self, recorder: Recorder, event: dict[str, Any], line_key: str) -> None:
        """Finish a call from its event. A call made inside a script has no other record."""
        if not (name := _STRUCTURED_RESULTS.get(str(event.get("type")))):
            return
        key = text_of(event.get("call_id") or event.get("id")) or line_key
        if key.startswith("exec-"):
            self._strike_off(self._call_from_script(recorder, key, name, event))
        code = whole_number(event.get("exit_code"))
        result = json_object(event.get("result"))
        answer = json_object(result.get("Ok")) or result
        has_failed = code or event.get("status") == "failed" or event.get("success") is False
        status: CallStatus = "error" if has_failed or "Err" in result or answer.get("isError") else "ok"
        output = event.get("aggregated_output") or event.get("stderr") or event.get("stdout") or result.get("Err")
        text = content_text(output or answer.get("content"))
        self._finish(recorder, key, "rejected" if event.get("status") == "declined" else status, text, code)
        self.running = {process: other for process, other in self.running.items() if other != key}

    def _call_from_script(self, recorder: Recorder, key: str, name: str, event: dict[str, Any]) -> ToolCall:
        if name == "mcp":
            invocation = json_object(event.get("invocation")) or event
            call = self._call(recorder, key, f"mcp__{invocation.get('server')}__{invocation.get('tool')}", {})
            call.input = storable_json(invocation.get("arguments"))
            return call
        if name == "apply_patch":
            changes = json_object(event.get("changes")).items()
            patch = "".join(_file_patch(path, json_object(change)) for path, change in changes)
            return self._call(recorder, key, name, {"input": patch})
        self.reports_commands = True
        from urllib.parse import unquote

        directory = unquote(str(event.get("cwd") or "").removeprefix("file://"))
        return self._call(recorder, key, name, {"cmd": _command_line(event.get("command")), "workdir": directory})

    def _open_script(self, recorder: Recorder, key: str, source: str) -> None:
        """A script is no call of its own: it stands for the calls that it makes."""
        if not self.reply_key:
            self.reply(recorder, self.scope + key, "")
        # Open scripts are saved with the parser, so their text is redacted now.
        calls = calls_in(source)
        for one in calls:
            one.kind = HARNESS.kind_of(one.name)
            limit = EDIT_LIMIT if one.kind == "edit" else COMMAND_LIMIT
            one.arguments = json_object(storable_json(one.arguments, limit))
        self.scripts[key] = Script(storable(source, INPUT_LIMIT), calls)
        if len(self.scripts) > _MOST_OPEN_SCRIPTS:
            self._end_script(recorder, next(iter(self.scripts)), "unknown")

    def _follow_cell(self, key: str, cell: str) -> None:
        """The rest of a background script's output comes as the result of a `wait`."""
        for earlier in [earlier for earlier, script in self.scripts.items() if script.cell == cell]:
            self.scripts[key] = self.scripts.pop(earlier)

    def _strike_off(self, call: ToolCall) -> None:
        """Note that an event has reported one of the calls that a script names."""
        scripts = list(reversed(self.scripts.values()))
        named = [(script, one) for script in scripts for one in script.unreported if one.kind == call.kind]
        exact = [(script, one) for script, one in named if one.arguments.get("cmd") == call.command]
        for script, one in (exact or named)[:1]:
            script.unreported.remove(one)
            script.has_reported = True
        if scripts and not named:
            scripts[0].has_reported = True

    def _script_output(self, recorder: Recorder, key: str, blocks: list[str]) -> None:
        if not (script := self.scripts.get(key)):
            return
        header, has_header, first = blocks[0].partition("\nOutput:\n")
        script.output += filter(None, (first if has_header else header, *blocks[1:]))
        if cell := _CELL.match(header):
            script.cell = cell[1]
            script.output = [storable(block, FAILED_OUTPUT_LIMIT) for block in script.output[-_MOST_KEPT_BLOCKS:]]
        elif header.startswith("Script completed"):
            self._end_script(recorder, key, "ok")
        else:
            self._end_script(
                recorder, key, "cancelled" if header.startswith(("Script terminated", "aborted")) else "error"
            )

    def abandon_scripts(self, recorder: Recorder) -> None:
        for key in list(self.scripts):
            self._end_script(recorder, key, "cancelled")

    def _end_script(self, recorder: Recorder, key: str, status: CallStatus) -> None:
        """Record the calls that left no event, from the script's text and what it printed."""
        script = self.scripts.pop(key)
        printed, _, error = "\n".join(script.output).partition(_SCRIPT_ERROR)
        error = (error or printed).strip()
        ran, stopped = script.what_ran(status, error, reports_commands=self.reports_commands)
        results = [
            result for block in script.output if block.startswith("{") and "output" in (result := json_object(block))
        ]
        commands = [one for one in ran if one.kind in ("shell", "poll")]
        for index, one in enumerate(ran):
            self._call(recorder, inner := f"{key}/{index}", one.name, one.arguments)
            if one in commands and len(results) == len(commands):
                self._output(recorder, inner, _as_direct_output(results[commands.index(one)]))
            else:
                self._finish(recorder, inner, "ok", printed if one in commands or len(ran) == 1 else "")
        if not (stopped or ran or script.has_reported) or (status == "error" and not stopped and script.unreported):
            stopped = ScriptCall(_SCRIPT_TOOL, {"input": script.source})
        if stopped:
            self._call(recorder, last := f"{key}/last", stopped.name, stopped.arguments)
            if status != "unknown":
                self._finish(recorder, last, status_of(error, _HEADERLESS, status), error)


def _file_patch(path: str, change: dict[str, Any]) -> str:
    verb = {"add": "Add", "delete": "Delete"}.get(str(change.get("type")), "Update")
    lines = (text_of(change.get("unified_diff")) or "").removesuffix("\n").split("\n")
    if content := text_of(change.get("content")):
        lines = [("-" if verb == "Delete" else "+") + line for line in content.removesuffix("\n").split("\n")]
    return "\n".join((f"*** {verb} File: {path}", *lines, ""))


def _as_direct_output(result: dict[str, Any]) -> str:
    """What a script printed of a command's result, in the words of a direct call's output."""
    code = result.get("exit_code")
    state = f"running with session ID {result.get('session_id')}" if code is None else f"exited with code {code}"
    return f"Process {state}\nOutput:\n{result['output']}"
