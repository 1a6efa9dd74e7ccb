"""Gemini CLI: one file per session. A message is written again as it grows, and the last copy wins."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from hashlib import sha256
from typing import Any

from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus, Facts, Session, content_id
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import feed_lines, json_line, json_object
from axctl.harnesses.reading.recorder import Recorder, label, text_of
from axctl.harnesses.reading.snapshots import Snapshot
from axctl.harnesses.reading.source import Cursor, Reading, Skipped, Source, Unit, file_unit, walk_files
from axctl.harnesses.reading.tools import content_text, objects

_STATUSES: dict[object, CallStatus] = {"success": "ok", "error": "error", "cancelled": "cancelled"}
_EXIT_CODE = lazy_pattern(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)
_ABSOLUTE_PATH = lazy_pattern(r"(?<![\w.:/])/[^\s\"'`:,\\]{1,400}")
_UNTRUSTED = lazy_pattern(r"\s*<untrusted_context(?: [^<>\n]{0,200})?>\n?")
_NOT_FAILURES: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("blocked", lazy_pattern(r"Tool execution blocked:")),
    ("denied", lazy_pattern(r"Tool execution (?:for .{1,100} )?denied by policy")),
    ("rejected", lazy_pattern(r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)")),
)
_MOST_PATHS_TRIED = 200


class _File:
    """What a file's lines add up to. Messages that were rewound did run, so they stay."""

    def __init__(self, path: str) -> None:
        self.header: dict[str, Any] = {}
        self.messages: dict[str, dict[str, Any]] = {}
        self.skipped: list[Skipped] = []
        if path.endswith(".jsonl"):
            self.skipped = feed_lines(self._add, path, Cursor())
            return
        with open(path, "rb") as file:
            self._add(file.read().strip() or b"{}")

    def _add(self, data: bytes) -> None:
        record = json_line(data)
        fields = record if "sessionId" in record else json_object(record.get("$set"))
        self.header |= fields
        for message in objects(fields.get("messages")) or [record]:
            if message_id := text_of(message.get("id")):
                self.messages[message_id] = message


def _directory(project: str, file: _File) -> str | None:
    """A transcript gives only a hash of its directory. Newer releases name it beside the chats."""
    with (
        suppress(OSError),
        open(os.path.join(project, ".project_root"), encoding="utf-8-sig", errors="replace") as root,
    ):
        return root.read().strip() or None
    registry = json_object(paths.read_json(os.path.join(paths.ancestors(project)[2], "projects.json")).get("projects"))
    if listed := [path for path, name in registry.items() if name == os.path.basename(project)]:
        return listed[0]
    calls = (call for message in file.messages.values() for call in objects(message.get("toolCalls")))
    mentioned = dict.fromkeys(path for call in calls for path in _ABSOLUTE_PATH.findall(str(call)[:20_000]))
    candidates = (above for path in list(mentioned)[:_MOST_PATHS_TRIED] for above in paths.ancestors(path))
    return next((one for one in candidates if sha256(one.encode()).hexdigest() == file.header.get("projectHash")), None)


def _bare(output: str) -> str:
    """A tool's output without what hooks added after it, and without the element that marks it as untrusted."""
    if output.rstrip().endswith("</hook_context>"):
        output = output.partition("<hook_context>")[0].rstrip()
    if opening := _UNTRUSTED.match(output):
        return output[opening.end() :].rstrip().removesuffix("</untrusted_context>").removesuffix("\n")
    return output


def _exact_status(status: CallStatus, output: str) -> CallStatus:
    return tools.status_of(output, _NOT_FAILURES, status) if status in ("error", "cancelled") else status


def _tool(recorder: Recorder, scope: str, call: dict[str, Any]) -> None:
    native_id = str(call.get("id"))
    opened = tools.open_call(recorder, scope, native_id, call.get("name"), call.get("args"))
    if not (status := _STATUSES.get(call.get("status"))):
        return
    recorder.at(call.get("timestamp"))
    responses = [
        json_object(json_object(one.get("functionResponse")).get("response")) for one in objects(call.get("result"))
    ]
    output = "\n".join(_bare(content_text(response.get("error") or response.get("output"))) for response in responses)
    codes = _EXIT_CODE.findall(output) if opened.kind == "shell" else []
    shown = json_object(call.get("resultDisplay"))
    former = shown.get("originalContent")
    tools.close_call(
        recorder,
        native_id,
        _exact_status(status, output),
        output.removeprefix("Output: "),
        exit_code=int(codes[-1]) if codes else None,
        lines=tools.diff_counts(shown.get("fileDiff")),
        created=bool(shown.get("isNewFile", not former)) if "originalContent" in shown else None,
        former=former,
    )


def _message(recorder: Recorder, key: str, message: dict[str, Any]) -> None:
    kind, text = message.get("type"), content_text(message.get("displayContent") or message.get("content")).strip()
    recorder.at(message.get("timestamp"))
    marks = tools.attachment_marks(message.get("content"))
    if kind == "user" and (text or marks):
        recorder.prompt(key, text, marks)
    elif kind == "info" and text.startswith("Request cancelled"):
        recorder.interruption(key)
    elif kind == "gemini":
        recorder.model = label(message.get("model")) or recorder.model
        recorder.reply(key, text)
        tokens = json_object(message.get("tokens"))
        prompt, output, cached, thoughts = (
            recorder.count(tokens.get(name)) for name in ("input", "output", "cached", "thoughts")
        )
        recorder.usage(
            key, fresh=max(0, prompt - cached), output=output + thoughts, cache_read=cached, reasoning=thoughts
        )
        for call in objects(message.get("toolCalls")):
            _tool(recorder, key, call)


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    file = _File(unit.path)
    project, _, inside = unit.path.rpartition(f"{os.sep}chats{os.sep}")
    session = Session(label(file.header.get("sessionId")) or os.path.basename(unit.key), "gemini", unit.path)
    session.title = label(file.header.get("summary"))
    if project and (parent := os.path.dirname(inside)):
        session.relation, session.parent_id = "subagent", os.path.basename(parent)
    elif file.header.get("kind") == "subagent":  # Some releases write it beside its parent, under the parent's id.
        session.relation, session.parent_id = "subagent", session.id
        session.id = content_id(session.id, os.path.basename(unit.key))
    snapshot = Snapshot(Recorder.of(session))
    snapshot.skipped += file.skipped
    snapshot.recorder.at(file.header.get("startTime"), cwd=_directory(project, file) if project else None)
    for message_id, message in file.messages.items():
        with snapshot.message(message_id):
            _message(snapshot.recorder, f"{message_id}/{message.get('timestamp')}", message)
    return snapshot.reading(cursor)


def discover() -> Iterator[Unit]:
    """A resumed `.json` session goes on as `.jsonl`, which then holds all of it."""
    homes = (paths.from_env("GEMINI_CLI_HOME"), paths.home(".cache"))  # The second is that of the macOS sandbox.
    folders = [one for home in homes for one in glob(os.path.join(escape(home), ".gemini", "tmp", "*", "chats"))]
    files = [path for folder in sorted(folders) for path in walk_files(folder) if path.endswith((".json", ".jsonl"))]
    found = {os.path.splitext(path)[0]: path for path in files}
    return filter(None, (file_unit("gemini", key, path) for key, path in found.items()))


def mend(facts: Facts) -> None:
    for call in facts.calls.values():
        call.output = _bare(call.output).removeprefix("Output: ")
        call.status = _exact_status(call.status, call.output)


SOURCE = Source("gemini", 3, discover, read, mend)
