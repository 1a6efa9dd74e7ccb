"""Tool calls as most harnesses write them: a name, an object of arguments, and a result that comes later."""

import re
from collections.abc import Iterable
from typing import Any

from axctl.base import edits
from axctl.base.records import CallStatus, ToolCall
from axctl.harnesses import harness
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import LineCounts, Recorder, text_of
from axctl.harnesses.reading.speech import ATTACHMENT, IMAGE

_PATH_FIELDS = " ".join((*edits.PATH_FIELDS, "dir_path", "targetDirectory", "target_directory"))
_DIRECTORY_FIELDS = "cwd workdir working_directory dir_path"
_FILE_BLOCKS = ("file", "document", "input_file", "directory", "selection", "blob")


def content_text(content: object) -> str:
    """The text of a message whose content is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(
            text
            for block in objects(content)
            if block.get("type") not in ("reasoning", "thinking") and (text := text_of(block.get("text")))
        )
    return text_of(content) or ""


def _attachment_mark(block: dict[str, Any]) -> str | None:
    inline = json_object(block.get("inlineData") or block.get("fileData"))
    kind, media = block.get("type"), block.get("mime") or block.get("mimeType") or inline.get("mimeType")
    if "image" in str(kind).lower() or str(media).startswith("image/"):
        return IMAGE
    return ATTACHMENT if media or kind in _FILE_BLOCKS else None


def attachment_marks(content: object) -> list[str]:
    """A mark for each image or file among the blocks of a message."""
    return list(filter(None, map(_attachment_mark, objects(content))))


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in a field that should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def status_of(text: str, patterns: Iterable[tuple[CallStatus, re.Pattern[str]]], default: CallStatus) -> CallStatus:
    return next((status for status, pattern in patterns if pattern.match(text)), default)


def diff_counts(diff: object) -> LineCounts | None:
    """Lines added and removed in a unified diff, with or without its file header."""
    if not isinstance(diff, str):
        return None
    header, hunk_mark, hunks = diff.partition("\n@@")
    has_header = hunk_mark and not header.startswith("@@")
    return edits.line_counts((f"@@{hunks}" if has_header else diff).split("\n"))


def first_edited(arguments: dict[str, Any]) -> str | None:
    return next((change.path for change in edits.changes_in(arguments)), None)


def _first(arguments: dict[str, Any], fields: str) -> str | None:
    return next(filter(None, (text_of(arguments.get(field)) for field in fields.split())), None)


def record_todos(recorder: Recorder, key: str, todos: object) -> None:
    if listed := objects(todos):
        steps = [
            (
                _first(todo, "content text description"),
                todo.get("status") or ("completed" if todo.get("done") else "pending"),
            )
            for todo in listed
        ]
        recorder.plan(key, steps)


def open_call(recorder: Recorder, scope: str, native_id: str, name: object, given: object) -> ToolCall:
    """Start a call. Some providers number calls from zero in each response, so `scope` names the response."""
    name = text_of(name) or "?"
    arguments = json_object(given) or ({"input": given} if given else {})
    kind = harness(recorder.session.source).kind_of(name)
    is_shell = kind == "shell"
    target = _first(arguments, "name skill" if kind == "skill" else _PATH_FIELDS)
    target = target or (first_edited(arguments) if kind == "edit" else None)
    call = recorder.call(
        native_id,
        name,
        kind,
        arguments,
        scope=scope,
        command=arguments.get("command") if is_shell else None,
        target=None if is_shell else target,
        cwd=_first(arguments, _DIRECTORY_FIELDS) if is_shell else None,
    )
    if kind == "plan":
        record_todos(recorder, call.id, arguments.get("todos"))
        if prose := text_of(arguments.get("plan")):
            recorder.plan(f"{call.id}/prose", [], prose)
    elif kind == "skill" and call.target:
        recorder.skill(call.id, call.target, "model", "tool", call=call)
    return call


def close_call(
    recorder: Recorder,
    native_id: str,
    status: CallStatus,
    output: str,
    *,
    exit_code: int | None = None,
    duration_ms: int | None = None,
    lines: LineCounts | None = None,
    created: bool | None = None,
    former: object = None,
) -> ToolCall | None:
    """Finish a call, and note what it edited or loaded. A non-zero exit fails it, whatever the harness says."""
    status = "error" if status == "ok" and exit_code else status
    if not (call := recorder.result(native_id, status, output, exit_code=exit_code, duration_ms=duration_ms)):
        return None
    if call.kind == "skill" and call.target:
        recorder.skill(call.id, call.target, "model", "tool", call=call)
    elif call.kind == "edit" and status == "ok":
        recorder.edited(call, lines, created=created, former=former)
    return call
