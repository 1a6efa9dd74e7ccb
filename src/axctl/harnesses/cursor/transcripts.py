"""Cursor's agent transcripts: words and calls, with no ids, results, model or usage."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from glob import escape, glob
from typing import Any

from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import Session, content_id
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import feed_lines, json_line, json_object
from axctl.harnesses.reading.recorder import Recorder, label
from axctl.harnesses.reading.snapshots import Snapshot
from axctl.harnesses.reading.source import Cursor, Unit, file_unit, walk_files
from axctl.harnesses.reading.tools import content_text, objects

_STAMP = lazy_pattern(r"<timestamp>\w+, (\w{3})\w* ([^<(]{1,30}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")
_NOT_IN_SLUG = lazy_pattern(r"[^A-Za-z0-9]+")
_TOOL_CALL, _TOOL_RESULT, _THINKING = "[Tool call] ", "[Tool result]", "[Thinking]"


def homes() -> list[str]:
    found = (paths.home(".cursor"), paths.config_home("cursor"), paths.from_env("CURSOR_CONFIG_DIR", ".cursor"))
    return list(dict.fromkeys(map(os.path.realpath, found)))


def new_snapshot(unit: Unit) -> Snapshot:
    session = Session(unit.key, "cursor", unit.path)
    if parent := unit.hints.get("parent"):
        session.relation, session.parent_id = "subagent", parent
    return Snapshot(Recorder.of(session), unit.rank)


def _slug(path: str) -> str:
    return _NOT_IN_SLUG.sub("-", path).strip("-")


def _directory_on_disk(slug: str, start: str = os.sep) -> str | None:
    with suppress(OSError):
        for name in sorted(os.listdir(start)):
            path, part = os.path.join(start, name), _slug(name)
            if not (part and f"{slug}-".startswith(f"{part}-") and os.path.isdir(path)):
                continue
            if found := path if slug == part else _directory_on_disk(slug[len(part) + 1 :], path):
                return found
    return None


def guess_directory(unit: Unit, recorder: Recorder) -> str | None:
    """A slug is lossy, so it is matched against the paths that calls name, and then against the disk."""
    named = [path for call in recorder.facts.calls.values() for path in (call.target, call.cwd) if path]
    absolute = list(dict.fromkeys(filter(os.path.isabs, named)))
    if slug := _slug(unit.hints.get("slug", "")):
        matches = (above for path in absolute for above in paths.ancestors(path) if _slug(above) == slug)
        if found := next(matches, None) or _directory_on_disk(slug):
            return found
    edited = [os.path.dirname(use.path) for use in recorder.facts.files.values() if os.path.isabs(use.path)]
    common = os.path.commonpath(edited) if edited else os.sep
    return common if common != os.sep else None


def settle_directory(recorder: Recorder, directory: str | None) -> None:
    """Give a directory that was found late to what was recorded without one."""
    if directory and not recorder.session.cwd:
        recorder.at(None, cwd=directory)
        for call in recorder.facts.calls.values():
            call.cwd = recorder.resolve(call.cwd or ".")
        for use in recorder.facts.files.values():
            use.path = recorder.resolve(use.path)


def _stated_time(text: str) -> float | None:
    if match := _STAMP.search(text):
        month, rest, sign, hours, minutes = match.groups()
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
        with suppress(ValueError):
            return (
                datetime.strptime(f"{month} {rest}", "%b %d, %Y, %I:%M %p").replace(tzinfo=timezone(offset)).timestamp()
            )
    return None


def record_user(recorder: Recorder, key: str, content: object) -> None:
    text, marks = content_text(content), tools.attachment_marks(content)
    _, has_query, query = text.partition("<user_query>")
    if has_query:
        recorder.prompt(key, query.rpartition("</user_query>")[0] or query, marks)
    elif text := _STAMP.sub("", text).strip():
        recorder.prompt(key, text, marks)


def _text_messages(path: str) -> list[dict[str, Any]]:
    """The oldest transcripts are plain text. This gives them the shape of the newer ones."""
    messages: list[tuple[str, list[str], list[dict[str, Any]]]] = []
    arguments: dict[str, str] = {}
    is_speech = True
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if line.rstrip() in ("user:", "assistant:"):
                messages.append((line.rstrip()[:-1], [], []))
                is_speech = True
            elif messages and line.startswith(_TOOL_CALL):
                is_speech, arguments = False, {}
                messages[-1][2].append(
                    {"type": "tool_use", "name": line[len(_TOOL_CALL) :].strip(), "input": arguments}
                )
            elif line.startswith((_TOOL_RESULT, _THINKING)):
                is_speech, arguments = False, {}
            elif not is_speech and line.startswith("  "):
                name, _, value = line.strip().partition(": ")
                arguments.setdefault(name, value)
            elif messages:
                is_speech = True
                messages[-1][1].append(line)
    return [{"role": role, "message": {"content": [{"text": "".join(text)}, *calls]}} for role, text, calls in messages]


def read(unit: Unit) -> Snapshot:
    snapshot, lines = new_snapshot(unit), []
    if unit.path.endswith(".txt"):
        lines = _text_messages(unit.path)
    else:
        snapshot.skipped += feed_lines(lambda line: lines.append(json_line(line)), unit.path, Cursor())
    recorder = snapshot.recorder
    for index, line in enumerate(lines):
        content = json_object(line.get("message")).get("content")
        text, role = content_text(content), line.get("role")
        key = recorder.local(f"{index}/{content_id(role, text)}")
        with snapshot.message(key):
            recorder.at((_stated_time(text) if role == "user" else None) or recorder.ts or unit.modified)
            if role == "user":
                record_user(recorder, key, content)
            elif role == "assistant":
                recorder.reply(key, text.replace("[REDACTED]", "").strip())
                for position, block in enumerate(one for one in objects(content) if one.get("type") == "tool_use"):
                    _call_without_result(recorder, key, f"{index}.{position}", block)
            elif line.get("type") == "turn_ended" and line.get("status") == "aborted":
                recorder.interruption(key)
    settle_directory(recorder, guess_directory(unit, recorder))
    return snapshot


def _call_without_result(recorder: Recorder, scope: str, native_id: str, block: dict[str, Any]) -> None:
    """Its outcome is never written. Most edits succeed, so the file that one names is taken as edited."""
    call = tools.open_call(recorder, scope, native_id, label(block.get("name")), block.get("input"))
    if call.kind == "edit":
        recorder.edited(call)


def discover() -> Iterator[Unit]:
    for home in homes():
        for folder in sorted(glob(os.path.join(escape(home), "projects", "*", "agent-transcripts"))):
            for path in sorted(walk_files(folder), key=lambda path: path.endswith(".jsonl")):
                name, extension = os.path.splitext(os.path.basename(path))
                if extension in (".jsonl", ".txt") and (unit := file_unit("cursor", name, path)):
                    unit.hints["slug"] = os.path.basename(os.path.dirname(folder))
                    owner, is_nested, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
                    if is_nested:
                        unit.hints["parent"] = os.path.basename(owner)
                    yield unit
