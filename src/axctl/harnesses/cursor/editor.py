"""Cursor's editor: one key-value database, in which a conversation is a composer and a message is a bubble."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from glob import escape, glob
from typing import Any
from zlib import crc32

import apsw
import msgspec
from msgspec import Raw, Struct

from axctl.base import clock, edits, paths
from axctl.base.records import CallStatus
from axctl.harnesses.cursor.transcripts import guess_directory, new_snapshot, settle_directory
from axctl.harnesses.reading import speech, tools
from axctl.harnesses.reading.lines import BAD_RECORD, decode, json_line, json_object
from axctl.harnesses.reading.recorder import Recorder, label, text_of, whole_number
from axctl.harnesses.reading.snapshots import ForeignDatabase, Snapshot, database_stamp, foreign_database, or_problem
from axctl.harnesses.reading.source import Unit
from axctl.harnesses.reading.tools import objects

_TABLES = ("cursorDiskKV", "ItemTable", "composerHeaders")
_USER, _TOOL_CAPABILITY, _COMPACTION_CAPABILITY = 1, 15, 22
_STATUSES: dict[object, CallStatus] = {"completed": "ok", "error": "error", "cancelled": "cancelled"}
# A range on the key uses its index, where LIKE would read the whole file.
_WITH_PREFIX = """SELECT substr(key, length(?1) + 2), CAST(value AS BLOB) FROM cursorDiskKV
    WHERE key >= ?1 || ':' AND key < ?1 || ';' AND value IS NOT NULL"""
_VALUE = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?"
_SIGNS = {"added": "+", "removed": "-"}
_CONTEXT_LINES = 3
_FileText = Callable[[object], str | None]
_HAS_PREFIX = "SELECT 1 FROM cursorDiskKV WHERE key >= ?1 || ':' AND key < ?1 || ';' LIMIT 1"


class _Listing(Struct, rename="camel", gc=False):
    """The little of a composer that listing it needs."""

    created_at: Any = None
    last_updated_at: Any = None
    conversation_checkpoint_last_updated_at: Any = None
    subagent_composer_ids: list[str] | None = None
    conversation: list[Raw] | None = None


_LISTING = msgspec.json.Decoder(_Listing)


def _units(path: str) -> Iterator[Unit]:
    found: list[Unit] = []
    parents: dict[str, str] = {}
    with foreign_database(path, _TABLES) as database:
        for composer_id, value in database.rows(_WITH_PREFIX, "composerData") if database.columns(_TABLES[0]) else ():
            listing = _Listing()
            with suppress(*BAD_RECORD):  # Reading it will say what is wrong.
                listing = decode(_LISTING, value)
            if listing.conversation or database.value(_HAS_PREFIX, f"bubbleId:{composer_id}"):
                times = (listing.created_at, listing.last_updated_at, listing.conversation_checkpoint_last_updated_at)
                latest = max(whole_number(time, 2**53) or 0 for time in times) / 1000
                # `lastUpdatedAt` can stand still while the agent works, so the stamp covers the whole composer.
                found.append(
                    Unit("cursor", composer_id, path, f"{len(value)}:{crc32(value)}", len(value), latest or None)
                )
                parents |= dict.fromkeys(listing.subagent_composer_ids or (), composer_id)
    for unit in found:
        if parent := parents.get(unit.key):
            unit.hints["parent"] = parent
            unit.stamp += parent
        yield unit


def discover() -> Iterator[Unit]:
    for folder in (paths.config_home(), paths.home("Library", "Application Support")):
        if os.path.isfile(path := os.path.join(folder, "Cursor", "User", "globalStorage", "state.vscdb")):
            yield from or_problem("cursor", path, _units(path))


def _item(database: ForeignDatabase, key: str) -> dict[str, Any]:
    sql = "SELECT CAST(value AS BLOB) FROM ItemTable WHERE key = ?"
    return json_object(database.value(sql, key)) if database.columns("ItemTable") else {}


def _workspace(holder: dict[str, Any]) -> str | None:
    return text_of(json_object(json_object(holder.get("workspaceIdentifier")).get("uri")).get("fsPath"))


@lru_cache(maxsize=1)
def _listed_directories(path: str, _stamp: str) -> dict[str, str]:
    """Each composer's directory, from the global index and the indexes of Cursor 2's workspaces."""
    found: dict[str, str] = {}
    for index in sorted(glob(os.path.join(escape(paths.ancestors(path)[2]), "workspaceStorage", "*", "state.vscdb"))):
        described = paths.read_json(os.path.join(os.path.dirname(index), "workspace.json"))
        folder = text_of(described.get("folder")) or os.path.dirname(text_of(described.get("workspace")) or "")
        with suppress(apsw.Error, ValueError), foreign_database(index, _TABLES) as database:
            for head in objects(_item(database, "composer.composerData").get("allComposers")):
                from urllib.parse import unquote, urlsplit

                found[str(head.get("composerId"))] = unquote(urlsplit(folder).path)
    with foreign_database(path, _TABLES) as database:
        heads = objects(_item(database, "composer.composerHeaders").get("allComposers"))
        if {"composerId", "value"} <= set(database.columns("composerHeaders")):
            rows = database.rows("SELECT composerId, CAST(value AS BLOB) FROM composerHeaders")
            heads += [json_object(value) | {"composerId": composer_id} for composer_id, value in rows]
    return found | {str(head.get("composerId")): directory for head in heads if (directory := _workspace(head))}


def _time(bubble: dict[str, Any]) -> str | None:
    return clock.normalize(bubble.get("createdAt") or json_object(bubble.get("timingInfo")).get("clientRpcSendTime"))


def _in_order(composer: dict[str, Any], rows: dict[str, bytes]) -> list[str]:
    """Rows with no header were abandoned by an edit or a restore, except for the marks of compactions."""
    headers = (str(header.get("bubbleId")) for header in objects(composer.get("fullConversationHeadersOnly")))
    listed = dict.fromkeys(bubble_id for bubble_id in headers if bubble_id in rows)
    others = {bubble_id: json_object(row) for bubble_id, row in rows.items() if bubble_id not in listed}
    if listed:
        others = {
            name: bubble for name, bubble in others.items() if bubble.get("capabilityType") == _COMPACTION_CAPABILITY
        }
    return [*listed, *sorted(others, key=lambda bubble_id: _time(others[bubble_id]) or "")]


def _inline_bubbles(composer: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Early composers hold their bubbles, and keep those bubbles' calls in a map beside them."""
    capability = next((one for one in objects(composer.get("capabilities")) if one.get("type") == _TOOL_CAPABILITY), {})
    calls = json_object(json_object(capability.get("data")).get("bubbleDataMap"))
    bubbles = {
        str(one.get("bubbleId") or index): one for index, one in enumerate(objects(composer.get("conversation")))
    }
    return {bubble_id: {"toolFormerData": calls.get(bubble_id)} | bubble for bubble_id, bubble in bubbles.items()}


def _file_text(database: ForeignDatabase, key: object) -> str | None:
    content = database.value(_VALUE, key) if str(key).startswith("composer.content.") else None
    return None if content is None else content.decode(errors="replace")


def _recorded_change(call: dict[str, Any], result: dict[str, Any], file_text: _FileText) -> dict[str, str]:
    """The editor leaves an edit's text out of its arguments. This gives it as the arguments of other harnesses do."""
    before, after = file_text(result.get("beforeContentId")), file_text(result.get("afterContentId"))
    listed = objects(json_object(json_object(call.get("additionalData")).get("precomputedDiff")).get("lines"))
    if after is not None and (before is not None or not result.get("beforeContentId")):
        lines = edits.Change("", before or "", after).diff()
    elif listed:
        lines = [_SIGNS.get(str(line.get("type")), " ") + str(line["content"]) for line in listed if "content" in line]
    else:
        chunks = objects(json_object(result.get("diff")).get("chunks"))
        lines = [line for chunk in chunks for line in str(chunk.get("diffString")).split("\n")]
    changed = [index for index, line in enumerate(lines) if line.startswith(("+", "-"))]
    if not changed:
        return {}
    lines = lines[max(0, changed[0] - _CONTEXT_LINES) : changed[-1] + 1 + _CONTEXT_LINES]
    old, new = ("\n".join(line[1:] for line in lines if not line.startswith(sign)) for sign in "+-")
    return {"old_string": old, "new_string": new}


def _tool(recorder: Recorder, scope: str, call: dict[str, Any], file_text: _FileText) -> None:
    native_id, result = str(call.get("toolCallId") or scope), json_object(call.get("result"))
    arguments = json_object(call.get("rawArgs")) | json_object(call.get("params"))
    arguments.pop("parsingResult", None)
    arguments = {name: value for name, value in arguments.items() if not name.endswith("EncryptionKey")}
    if not any(change.old or change.new for change in edits.changes_in(arguments)):
        arguments |= _recorded_change(call, result, file_text)
    tools.open_call(recorder, scope, native_id, call["name"], arguments)
    if not (status := _STATUSES.get(call.get("status"))):
        return
    if call.get("userDecision") == "rejected" or result.get("rejected"):
        status = "rejected"
    elif result.get("notInterrupted") is False:
        status = "cancelled"
    error = json_object(call.get("error")).get("modelVisibleErrorMessage") or call.get("error")
    output = text_of(error) or text_of(result.get("output") or result.get("contents")) or ""
    code = whole_number(result.get("exitCodeV2") or result.get("exitCode"))
    created = not file_text(result.get("beforeContentId")) if "afterContentId" in result else None
    if closed := tools.close_call(recorder, native_id, status, output, exit_code=code, created=created):
        closed.duration_ms = None  # A bubble has only one time.


def _bubble(recorder: Recorder, bubble_id: str, bubble: dict[str, Any], file_text: _FileText) -> None:
    recorder.at(_time(bubble))
    recorder.model = label(json_object(bubble.get("modelInfo")).get("modelName")) or recorder.model
    key, text = f"{bubble_id}/{_time(bubble) or recorder.session.id}", (text_of(bubble.get("text")) or "").strip()
    call, tokens = json_object(bubble.get("toolFormerData")), json_object(bubble.get("tokenCount"))
    if bubble.get("capabilityType") == _COMPACTION_CAPABILITY:
        recorder.compaction(key)
    elif bubble.get("type") == _USER:
        recorder.prompt(key, text, [speech.IMAGE for _ in objects(bubble.get("images"))])
        recorder.open_replies.clear()
    elif text or (call.get("name") and not recorder.open_replies):
        recorder.reply(key, text)
    if call.get("name"):
        _tool(recorder, key, call, file_text)
    recorder.usage(key, fresh=tokens.get("inputTokens"), output=tokens.get("outputTokens"))


def read(unit: Unit) -> Snapshot:
    with foreign_database(unit.path, _TABLES) as database:
        return _read_composer(unit, database)


def _read_composer(unit: Unit, database: ForeignDatabase) -> Snapshot:
    composer = json_line(database.value(_VALUE, f"composerData:{unit.key}") or b"{}")
    rows: dict[str, bytes] = dict(database.rows(_WITH_PREFIX, f"bubbleId:{unit.key}"))
    snapshot = new_snapshot(unit)
    recorder, session = snapshot.recorder, snapshot.recorder.session
    session.title, spawn = label(composer.get("name")), json_object(composer.get("subagentInfo"))
    if parent := label(spawn.get("parentComposerId")):
        session.relation, session.parent_id = "subagent", parent
        session.agent_type, session.spawn_call_id = label(spawn.get("subagentTypeName")), label(spawn.get("toolCallId"))
    session.interactive = not session.relation
    recorder.model = label(json_object(composer.get("modelConfig")).get("modelName"))
    directory = _workspace(composer) or _listed_directories(unit.path, database_stamp(unit.path)).get(unit.key)
    recorder.at(composer.get("createdAt"), cwd=directory)
    inline = {} if rows else _inline_bubbles(composer)
    for bubble_id in inline or _in_order(composer, rows):
        with snapshot.message(bubble_id):
            _bubble(
                recorder, bubble_id, inline.get(bubble_id) or json_line(rows[bubble_id]), partial(_file_text, database)
            )
    if not recorder.facts.plans:
        tools.record_todos(recorder, recorder.local("todos"), composer.get("todos"))
    settle_directory(recorder, directory or guess_directory(unit, recorder))
    return snapshot
