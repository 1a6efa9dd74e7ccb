"""Cursor's CLI: a database per session, of blobs that a protobuf root puts in order."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from typing import Any

from axctl.base import paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallStatus
from axctl.harnesses.cursor.transcripts import guess_directory, homes, new_snapshot, record_user, settle_directory
from axctl.harnesses.reading import tools
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import Recorder, label, text_of
from axctl.harnesses.reading.snapshots import ForeignDatabase, Snapshot, database_stamp, foreign_database, or_problem
from axctl.harnesses.reading.source import Unit, file_unit
from axctl.harnesses.reading.tools import content_text, objects

_TABLES = ("meta", "blobs")
_CHILD_FIELDS, _WRAPPED_FIELD, _ID_BYTES = (1, 2), 4, 32
_VARINT, _BYTES, _FIXED_WIDTHS = 0, 2, {1: 8, 5: 4}
_WORKSPACE = lazy_pattern(r"^Workspace Path: (.+)$", re.MULTILINE)
_EXIT_CODE = lazy_pattern(r"Exit code: (-?\d{1,9})")
_OUTCOMES: tuple[tuple[CallStatus, re.Pattern[str]], ...] = (
    ("rejected", lazy_pattern(r"Rejected|(?:The )?[Uu]ser rejected")),
    ("error", lazy_pattern(r"Error\b[^\n:]{0,40}:")),
)


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("a number is cut short")


def _byte_fields(data: bytes) -> list[tuple[int, bytes]]:
    """The number and content of each length-delimited protobuf field, up to any damage."""
    fields, position = [], 0
    with suppress(ValueError, KeyError):
        while position < len(data):
            tag, position = _varint(data, position)
            if tag & 7 not in (_VARINT, _BYTES):
                position += _FIXED_WIDTHS[tag & 7]
                continue
            value, position = _varint(data, position)
            if tag & 7 == _BYTES:
                fields.append((tag >> 3, data[position : position + value]))
                position += value
    return fields


def _message_in(blob: bytes) -> dict[str, Any]:
    if not blob.startswith(b"{"):
        blob = next((content for number, content in _byte_fields(blob) if number == _WRAPPED_FIELD), b"")
    message = json_object(blob)
    return message if "role" in message else {}


def _messages(database: ForeignDatabase, root: str) -> list[tuple[str, dict[str, Any]]]:
    """In the root's order; when the root is of no use, in the order written."""
    found, waiting, entered = [], [root], set()
    while waiting:
        blob_id = waiting.pop()
        blob = database.value("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", blob_id) or b""
        if message := _message_in(blob):
            found.append((blob_id, message))
        if not blob.startswith(b"{") and blob_id not in entered:
            entered.add(blob_id)
            links = [link for number, link in _byte_fields(blob) if number in _CHILD_FIELDS and len(link) == _ID_BYTES]
            waiting += [link.hex() for link in reversed(links)]
    if found:
        return found
    rows = database.rows("SELECT id, CAST(data AS BLOB) FROM blobs ORDER BY rowid")
    return [(blob_id, message) for blob_id, blob in rows if (message := _message_in(blob or b""))]


def _meta(database: ForeignDatabase) -> dict[str, Any]:
    text = (database.value("SELECT CAST(value AS BLOB) FROM meta WHERE key = '0'") or b"").decode(errors="replace")
    with suppress(ValueError):
        return json_object(bytes.fromhex(text))
    return json_object(text)


def _model(holder: dict[str, Any]) -> str | None:
    return label(json_object(json_object(holder.get("providerOptions")).get("cursor")).get("modelName"))


def _record(recorder: Recorder, key: str, message: dict[str, Any]) -> None:
    blocks, text = objects(message.get("content")), content_text(message.get("content"))
    if message["role"] == "user":
        recorder.at(None, cwd=match[1].strip() if (match := _WORKSPACE.search(text)) and not recorder.cwd else None)
        record_user(recorder, key, message.get("content"))
    elif message["role"] == "assistant":
        recorder.model = next(filter(None, map(_model, (message, *blocks))), recorder.model)
        recorder.reply(key, text.strip())
    for block in blocks:
        native_id = str(block.get("toolCallId"))
        if block.get("type") == "tool-call":
            tools.open_call(recorder, key, native_id, block.get("toolName"), block.get("args"))
        elif block.get("type") == "tool-result":
            result = block.get("result")
            output = content_text(result) or (str(result) if result else "")
            code = int(match[1]) if (match := _EXIT_CODE.match(output)) else None
            status = tools.status_of(output, _OUTCOMES, "error" if block.get("isError") else "ok")
            if call := tools.close_call(recorder, native_id, status, output, exit_code=code):
                call.duration_ms = None  # Messages have no times.


def read(unit: Unit) -> Snapshot:
    with foreign_database(unit.path, _TABLES) as database:
        meta = _meta(database) | paths.read_json(os.path.join(os.path.dirname(unit.path), "meta.json"))
        messages = _messages(database, str(meta.get("latestRootBlobId")))
    snapshot = new_snapshot(unit)
    recorder = snapshot.recorder
    recorder.session.title = label(meta.get("title") or meta.get("name"))
    recorder.model = label(meta.get("lastUsedModel"))
    created = meta.get("createdAt") or meta.get("createdAtMs") or unit.modified
    recorder.at(created, cwd=text_of(meta.get("workspacePath") or meta.get("cwd")))
    repeats: dict[str, int] = {}
    for blob_id, message in messages:
        # A blob's id is a hash of its content, so the same words said twice have one id.
        repeats[blob_id] = repeats.get(blob_id, 0) + 1
        with snapshot.message(blob_id):
            _record(recorder, recorder.local(f"{blob_id}/{repeats[blob_id]}"), message)
    recorder.at(meta.get("updatedAtMs"))
    settle_directory(recorder, recorder.cwd or guess_directory(unit, recorder))
    return snapshot


def _units(path: str) -> Iterator[Unit]:
    """None for a database with no blobs, so that a transcript of the same session is read in its place."""
    with foreign_database(path, _TABLES) as database:
        has_blobs = database.columns("blobs") and database.value("SELECT 1 FROM blobs LIMIT 1")
    if has_blobs and (unit := file_unit("cursor", os.path.basename(os.path.dirname(path)), path)):
        unit.stamp = database_stamp(path)
        with suppress(OSError):
            unit.modified = os.path.getmtime(f"{path}-wal") if os.path.getsize(f"{path}-wal") else unit.modified
        yield unit


def discover() -> Iterator[Unit]:
    for home in homes():
        for pattern in ("chats/*/*/store.db", "acp-sessions/*/store.db"):
            for path in sorted(glob(os.path.join(escape(home), pattern))):
                yield from or_problem("cursor", path, _units(path))
