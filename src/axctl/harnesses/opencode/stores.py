"""Where OpenCode keeps sessions: a tree of JSON files, then the tables of 1.x, then those of 2.x."""

import os
from collections.abc import Iterator
from glob import escape, glob
from typing import Any, NamedTuple

from axctl.base import clock, paths
from axctl.base.records import content_id
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import text_of, whole_number
from axctl.harnesses.reading.snapshots import ForeignDatabase, foreign_database, or_problem
from axctl.harnesses.reading.source import Unit

JSON_TREE, VERSION_1, VERSION_2 = range(3)

_TABLES = ("session", "message", "part", "session_v2", "session_message")
_SESSION_COLUMNS = ("id", "parent_id", "fork_session_id", "directory", "title", "version", "permission", "time_created")


class StoredMessage(NamedTuple):
    id: str
    # JSON texts, left for the reader to decode so that a bad one costs only its message.
    data: bytes
    parts: list[bytes]
    # Version 2 keeps these two in columns.
    type: str | None = None
    created: int | None = None


class Stored(NamedTuple):
    generation: int
    session: dict[str, Any]
    messages: list[StoredMessage]


def _root(*parts: str) -> str:
    return os.path.join(paths.from_env("XDG_DATA_HOME", ".local", "share"), "opencode", *parts)


def _sessions(database: ForeignDatabase, session_id: str | None = None) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for table in ("session", "session_v2"):
        if names := [name for name in database.columns(table) if name in _SESSION_COLUMNS]:
            sql = f"SELECT {', '.join(names)} FROM {table}"
            rows = database.rows(f"{sql} WHERE id = ?", session_id) if session_id else database.rows(sql)
            found |= {row["id"]: row for row in (dict(zip(names, values, strict=True)) for values in rows)}
    return found


def _database_units(path: str, only: str | None) -> Iterator[Unit]:
    """Rows change in place and a part can change alone, so the stamp is the count and latest time of each table."""
    with foreign_database(path, _TABLES) as database:
        activity: dict[str, dict[str, tuple[int, int, int]]] = {}
        for table in filter(database.columns, ("message", "part", "session_message")):
            sql = f"SELECT session_id, count(*), max(time_updated), total(octet_length(data)) FROM {table}"
            rows = (
                database.rows(f"{sql} WHERE session_id = ? GROUP BY 1", only)
                if only
                else database.rows(f"{sql} GROUP BY 1")
            )
            for session_id, count, updated, size in rows:
                activity.setdefault(session_id, {})[table] = (count, whole_number(updated, 2**53) or 0, int(size))
        sessions = _sessions(database, only)
    for session_id, session in sessions.items():
        if (tables := activity.get(session_id)) and tables.keys() != {"part"}:
            _, updated, sizes = zip(*tables.values(), strict=True)
            unit = Unit("opencode", session_id, path, content_id(session, tables), sum(sizes), max(updated) / 1000)
            unit.directory = text_of(session.get("directory"))
            unit.rank = VERSION_2 if "session_message" in tables else VERSION_1
            yield unit


def _json_files(*folder: str) -> list[str]:
    return sorted(glob(os.path.join(escape(os.path.join(*folder)), "*.json")))


def _stem(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


def _tree_files(session_file: str) -> dict[str, list[str]]:
    """Each message file of a session, with its part files."""
    storage = paths.ancestors(session_file)[3]
    messages = _json_files(storage, "message", _stem(session_file))
    return {message: _json_files(storage, "part", _stem(message)) for message in messages}


def _tree_unit(path: str) -> Unit | None:
    files = [path, *(name for message, parts in _tree_files(path).items() for name in (message, *parts))]
    try:
        states = [os.stat(name) for name in files]
    except OSError:
        return None
    size, latest = sum(state.st_size for state in states), max(state.st_mtime_ns for state in states)
    return Unit("opencode", _stem(path), path, f"{len(files)}:{size}:{latest}", size, latest / 1e9)


def discover(only: str | None = None) -> Iterator[Unit]:
    """Migrations leave the old data behind, so each session comes from the newest store that has its messages."""
    named = [_root(name)] if (name := os.environ.get("OPENCODE_DB")) else []
    candidates = [*named, _root("opencode.db"), *sorted(glob(escape(_root()) + "/opencode-*.db"))]
    found: dict[str, Unit] = {}
    for path in dict.fromkeys(map(os.path.realpath, filter(os.path.isfile, candidates))):
        for unit in or_problem("opencode", path, _database_units(path, only)):
            known = found.get(unit.key)
            if not known or (unit.rank, unit.modified or 0) > (known.rank, known.modified or 0):
                found[unit.key] = unit
    yield from found.values()
    pattern = os.path.join(escape(_root("storage", "session")), "*", f"{escape(only) if only else '*'}.json")
    in_tree = {_stem(path): path for path in sorted(glob(pattern))}
    yield from filter(None, (_tree_unit(path) for session_id, path in in_tree.items() if session_id not in found))


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _load_tree(path: str) -> Stored:
    session = json_object(_content(path))
    session |= {"parent_id": session.get("parentID"), "time_created": json_object(session.get("time")).get("created")}
    messages = [
        StoredMessage(_stem(message), _content(message), [_content(part) for part in parts])
        for message, parts in _tree_files(path).items()
    ]
    messages.sort(key=lambda one: clock.normalize(json_object(json_object(one.data).get("time")).get("created")) or "")
    return Stored(JSON_TREE, session, messages)


def load(unit: Unit) -> Stored:
    if unit.path.endswith(".json"):
        return _load_tree(unit.path)
    with foreign_database(unit.path, _TABLES) as database:
        session = _sessions(database, unit.key).get(unit.key, {})
        if unit.rank == VERSION_2:
            sql = """SELECT id, CAST(data AS BLOB), type, time_created FROM session_message
                WHERE session_id = ? ORDER BY seq"""
            rows = database.rows(sql, unit.key)
            return Stored(
                VERSION_2, session, [StoredMessage(id, data, [], kind, time) for id, data, kind, time in rows]
            )
        parts: dict[str, list[bytes]] = {}
        sql = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
        for message_id, data in database.rows(sql, unit.key):
            parts.setdefault(message_id, []).append(data)
        sql = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = [StoredMessage(id, data, parts.get(id, [])) for id, data in database.rows(sql, unit.key)]
        return Stored(VERSION_1, session, messages)
