"""Pi: one JSON Lines file per session, holding a tree of entries. oh-my-pi writes the same format."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Self

import msgspec

from axctl.base import clock, paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, Session, ToolCall, content_id
from axctl.harnesses.pi.wiring import home
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import LineParser, json_line, json_object, read_lines
from axctl.harnesses.reading.recorder import Recorder, label, storable_json, text_of
from axctl.harnesses.reading.source import Source, Unit, file_unit, walk_files
from axctl.harnesses.reading.tools import content_text, objects

_MAIN = ""
_SCRIPT_TOOL = "codemode"
_SESSION_STEM = lazy_pattern(r"\d{4}-\d\d-\d\dT[\d-]+Z_([^/\\]+?)(?:\.jsonl)?(?=[/\\]|$)")
_SKILL = lazy_pattern(r'<skill name="([^"]+)"(?: location="([^"]*)")?>')
_EXIT_CODE = lazy_pattern(r"^Command exited with code (-?\d{1,9})$", re.MULTILINE)
_ABORTED = lazy_pattern(r"^(?:(?:Command|Operation) aborted|Skipped due to queued user message\.?)$", re.MULTILINE)
_BAD_CALL = ("Validation failed", "Tool ", "Invalid ")
_INJECTED_ROLES = ("custom", "hookMessage", "developer", "fileMention")


def _named_session(reference: str) -> str:
    """The id in a reference to a session, which is the id itself or the path of its file."""
    return next(reversed(_SESSION_STEM.findall(reference)), None) or os.path.basename(reference).removesuffix(".jsonl")


def _sizes(recorder: Recorder, holder: dict[str, Any]) -> list[int]:
    return [recorder.count(json_object(holder.get("usage")).get(name)) for name in ("input", "output")]


def _record_usage(recorder: Recorder, key: str, holder: dict[str, Any]) -> None:
    usage = json_object(holder.get("usage"))
    recorder.usage(
        key,
        fresh=usage.get("input"),
        output=usage.get("output"),
        cache_read=usage.get("cacheRead"),
        cache_write=usage.get("cacheWrite"),
        cache_write_1h=usage.get("cacheWrite1h"),
        reasoning=usage.get("reasoning"),
        model=label(holder.get("model")),
        cost=json_object(usage.get("cost")).get("total"),
    )


def _own_command(message: dict[str, Any]) -> str:
    """What a person ran with `!`, and what came of it."""
    code = message.get("exitCode")
    ending = "Cancelled" if message.get("cancelled") else f"Exit code {code}" if code else None
    said = (f"!{message.get('command') or message.get('code') or ''}", text_of(message.get("output")), ending)
    return "\n".join(part.rstrip() for part in said if part)


class PiParser(LineParser, kw_only=True):
    """Entry ids are unique only within a file, and a migration adds them, so keys come from times and content."""

    rewritten_bytes = 256

    has_header: bool = False
    # Releases that time their responses also time each tool that really ran.
    records_durations: bool = False
    # Scripts whose calls are not known yet, by call id: the key of the response, and the arguments.
    scripts: dict[str, tuple[str, str]] = msgspec.field(default_factory=dict)

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        session = Session(_named_session(os.path.basename(unit.path)), unit.source, unit.path)
        if enclosing := _SESSION_STEM.findall(os.path.dirname(unit.path)):
            session.id = content_id(unit.key)
            session.relation, session.parent_id = "subagent", enclosing[-1]
        return cls(recorders={_MAIN: Recorder.of(session)})

    def feed(self, data: bytes) -> None:
        entry, recorder = json_line(data), self.recorders[_MAIN]
        kind, time = entry.get("type"), entry.get("timestamp")
        if kind == "message":
            recorder.at(time)
            self._message(recorder, entry["message"])
        elif kind == "session" and not self.has_header:
            self._header(recorder, entry)
        elif kind == "model_change":
            recorder.model = label(entry.get("modelId") or str(entry.get("model") or "").split("/", 1)[-1])
        elif kind in ("session_info", "title"):
            recorder.session.title = label(entry.get("name") or entry.get("title")) or recorder.session.title
        elif kind in ("custom_message", "compaction", "branch_summary", "model_usage", "usage"):
            recorder.at(time)
            text = content_text(entry.get("content") or entry.get("summary"))
            key = content_id(recorder.ts, kind, text, _sizes(recorder, entry))
            if kind == "compaction":
                recorder.compaction(key, None, entry.get("tokensBefore"), text)
            elif text:
                recorder.turn(key, "system_context", text)
            _record_usage(recorder, key, entry)
        elif kind not in ("session", "thinking_level_change", "label", "custom", "context_edit"):
            self.unknown_records += 1

    def _header(self, recorder: Recorder, header: dict[str, Any]) -> None:
        session, self.has_header = recorder.session, True
        session.id = label(header.get("id")) or session.id
        session.title = session.title or label(header.get("title"))
        recorder.model = label(header.get("modelId"))
        recorder.at(header.get("timestamp"), cwd=text_of(header.get("cwd")))
        parent = text_of(header.get("parentSession") or header.get("branchedFrom"))
        if parent and not session.relation:
            session.relation, session.parent_id, session.forked_at = "fork", _named_session(parent), recorder.ts

    def _message(self, recorder: Recorder, message: dict[str, Any], scope: str = "") -> None:
        role, text = message.get("role"), content_text(message.get("content"))
        if role == "toolResult":
            self._tool_result(recorder, message, text)
            return
        identity = message.get("responseId") or (message.get("model"), _sizes(recorder, message), text)
        key = content_id(scope, recorder.ts, clock.normalize(message.get("timestamp")), role, identity)
        if role == "assistant":
            self._assistant(recorder, message, key, text)
        elif role == "user":
            self._user(recorder, key, text.strip(), tools.attachment_marks(message.get("content")))
        elif role in ("bashExecution", "pythonExecution"):
            # Only the terminal interface lets a person run a command of their own.
            recorder.session.interactive = True
            recorder.turn(key, "control", _own_command(message))
        elif role in _INJECTED_ROLES and text:
            recorder.turn(key, "system_context", text)

    def _user(self, recorder: Recorder, key: str, text: str, marks: list[str]) -> None:
        if skill := _SKILL.match(text):
            body, _, text = text.rpartition("</skill>") if "</skill>" in text else (text, "", "")
            recorder.turn(f"{key}/skill", "skill_context", body)
            recorder.skill(key, skill[1], "user", "injected", path=skill[2])
            if not (text := text.strip()):
                return
        recorder.prompt(key, text, marks)

    def _assistant(self, recorder: Recorder, message: dict[str, Any], key: str, text: str) -> None:
        recorder.model = label(message.get("model")) or recorder.model
        self.records_durations = "durationMs" in message
        calls = [block for block in objects(message.get("content")) if block.get("type") == "toolCall"]
        if text or calls or message.get("stopReason") not in ("aborted", "error"):
            recorder.reply(key, text)
        _record_usage(recorder, key, message)
        for block in calls:
            native_id, name, arguments = str(block.get("id")), block.get("name"), block.get("arguments")
            if name == _SCRIPT_TOOL:
                self.scripts[native_id] = (key, storable_json(arguments))
            else:
                tools.open_call(recorder, key, native_id, name, arguments)
        if message.get("stopReason") == "aborted":
            recorder.interruption(f"{key}/aborted")
        elif message.get("stopReason") == "error":
            reason = text_of(message.get("errorMessage")) or "no reason was given"
            recorder.turn(f"{key}/error", "system_context", f"API error: {reason}")

    def _tool_result(self, recorder: Recorder, message: dict[str, Any], text: str) -> None:
        native_id, details = str(message.get("toolCallId")), json_object(message.get("details"))
        if script := self.scripts.pop(native_id, None):
            if inner := objects(details.get("calls")):
                self._script_calls(recorder, script[0], native_id, inner, text)
                return
            tools.open_call(recorder, script[0], native_id, _SCRIPT_TOOL, script[1])
        never_ran = self.records_durations and "durationMs" not in message
        call = _finish(recorder, native_id, text, bool(message.get("isError")), details, never_ran=never_ran)
        if not call:
            return
        if call.kind == "plan":
            tools.record_todos(recorder, call.id, details.get("todos"))
        children = [child for child in objects(details.get("results")) if objects(child.get("messages"))]
        for index, child in enumerate(children):
            self._embedded_subagent(recorder, call, content_id(call.id, index), child)
        if not children:
            _record_usage(recorder, call.id, message)

    def _script_calls(
        self, recorder: Recorder, scope: str, script_id: str, calls: list[dict[str, Any]], output: str
    ) -> None:
        """A script stands for the calls that it made. They share its output."""
        output = output.partition("\nOutput:\n")[2].strip() or output
        for index, inner in enumerate(calls, 1):
            native_id = f"{script_id}/{index}"
            tools.open_call(recorder, scope, native_id, inner.get("name"), inner.get("args"))
            _finish(recorder, native_id, text_of(inner.get("error")) or output, inner.get("status") != "ok", {})

    def _embedded_subagent(self, parent: Recorder, call: ToolCall, child_id: str, child: dict[str, Any]) -> None:
        """The subagent extension keeps a child's messages in its result, and stores no id for it."""
        session = Session(child_id, parent.session.source, None, parent.session.id, "subagent")
        session.agent_type, session.description = label(child.get("agent")), label(child.get("task"))
        session.spawn_call_id = call.native_id
        recorder = self.recorders[child_id] = Recorder.of(session)
        recorder.at(call.ts, cwd=parent.cwd)
        for message in objects(child["messages"]):
            recorder.at(message.get("timestamp"))
            self._message(recorder, message, child_id)


def _finish(
    recorder: Recorder, native_id: str, text: str, is_error: bool, details: dict[str, Any], *, never_ran: bool = False
) -> ToolCall | None:
    status: CallStatus = "error" if is_error else "ok"
    codes = _EXIT_CODE.findall(text) if is_error else []
    if is_error and not codes and _ABORTED.search(text):
        status = "cancelled"
    elif is_error and not codes and never_ran and not text.startswith(_BAD_CALL):
        status = "blocked"
    code, lines = int(codes[-1]) if codes else None, tools.diff_counts(details.get("diff"))
    call = tools.close_call(recorder, native_id, status, text, exit_code=code, lines=lines)
    if call and call.kind == "shell" and status == "ok":
        call.exit_code = 0
    return call


def session_files(source: str, roots: Iterable[str]) -> Iterator[Unit]:
    found = dict.fromkeys(path for root in roots for path in walk_files(root) if path.endswith(".jsonl"))
    return filter(None, (file_unit(source, path, path) for path in found))


def roots() -> list[str]:
    found = [home("sessions"), paths.from_env("PI_CODING_AGENT_SESSION_DIR", ".pi", "agent", "sessions")]
    # A relative setting means a folder in each project, which nothing here lists.
    chosen = os.path.expanduser(text_of(paths.read_json(home("settings.json")).get("sessionDir")) or "")
    return [*found, chosen] if os.path.isabs(chosen) else found


def discover() -> Iterator[Unit]:
    return session_files("pi", roots())


SOURCE = Source("pi", 3, discover, partial(read_lines, PiParser))
