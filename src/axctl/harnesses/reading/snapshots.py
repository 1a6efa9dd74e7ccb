"""Reading a conversation that is changed in place, and so is read whole each time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from zlib import crc32

import apsw

from axctl.base.records import Facts, content_id
from axctl.harnesses.reading.lines import BAD_RECORD, describe
from axctl.harnesses.reading.recorder import Recorder
from axctl.harnesses.reading.source import Cursor, Reading, Skipped, Unit

_BUSY_WAIT_MS = 5_000
_SCHEMA_TABLES = ("sqlite_master", "sqlite_schema", "pragma_table_info")


class Snapshot:
    """One reading of a conversation. `rank` orders the stores that can hold it, the richest highest."""

    def __init__(self, recorder: Recorder, rank: int = 0) -> None:
        self.recorder, self.rank = recorder, rank
        self.skipped: list[Skipped] = []
        self._message_ids: list[str] = []

    @contextmanager
    def message(self, message_id: str) -> Iterator[None]:
        """Wraps the reading of one message, so that a bad one costs only itself."""
        self._message_ids.append(message_id)
        try:
            yield
        except BAD_RECORD as error:
            self.skipped.append(Skipped(None, f"message {message_id}: {describe(error)}"))
        self.skipped += [Skipped(None, f"message {message_id}: {fault}") for fault in self.recorder.take_faults()]

    def reading(self, earlier: Cursor | None) -> Reading:
        if earlier and earlier.rank > self.rank:
            return Reading([], earlier)
        ids, facts = self._message_ids, self.recorder.drain()
        was_cut = bool(
            earlier and earlier.rank == self.rank and earlier.fingerprint != content_id(*ids[: earlier.offset])
        )
        cursor = Cursor(len(ids), fingerprint=content_id(*ids), rank=self.rank)
        text = _text_in(facts) if facts else ""
        cursor.text_length, cursor.checksum = len(text), crc32(text.encode(errors="replace"))
        was_edited = bool(
            earlier and earlier.text_length == len(text) and earlier.checksum not in (None, cursor.checksum)
        )
        return Reading([facts] if facts else [], cursor, was_cut=was_cut, skipped=self.skipped, was_edited=was_edited)


def _text_in(facts: Facts) -> str:
    calls = (f"{call.command}{call.input}{call.output}" for call in facts.calls.values())
    return "".join((*(turn.text for turn in facts.turns.values()), *calls))


class ForeignDatabase:
    """Another program's SQLite file. It cannot be written, and only the named tables can be read."""

    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        return iter(self._connection.execute(sql, parameters))

    def value(self, sql: str, *parameters: Any) -> Any:
        return next((row[0] for row in list(self.rows(sql, *parameters))), None)

    def columns(self, table: str) -> list[str]:
        """Empty when there is no such table."""
        return [row[0] for row in self.rows("SELECT name FROM pragma_table_info(?)", table)]


@contextmanager
def foreign_database(path: str, tables: Sequence[str]) -> Iterator[ForeignDatabase]:
    allowed = {table.lower() for table in (*tables, *_SCHEMA_TABLES)}

    def authorize(action: int, table: str | None, *_: str | None) -> int:
        return apsw.SQLITE_DENY if action == apsw.SQLITE_READ and str(table).lower() not in allowed else apsw.SQLITE_OK

    from urllib.parse import quote

    uri = f"file:{quote(os.fsencode(path))}?mode=ro"
    connection = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    try:
        connection.set_busy_timeout(_BUSY_WAIT_MS)
        connection.set_authorizer(authorize)
        connection.execute("BEGIN")  # One view of the file, while its owner goes on writing.
        yield ForeignDatabase(connection)
    finally:
        connection.close(force=True)


def database_stamp(path: str) -> str:
    """Changes with a database's content, whose newest rows are in a second file."""
    found = [os.stat(name) for name in (path, f"{path}-wal") if os.path.exists(name)]
    return "/".join(f"{status.st_size}:{status.st_mtime_ns}" for status in found if status.st_size)


def or_problem(source: str, path: str, units: Iterator[Unit]) -> Iterator[Unit]:
    """The units of a database. One that cannot be listed becomes a unit that says why."""
    try:
        yield from units
    except (apsw.Error, OSError, UnicodeError) as error:
        yield Unit(source, path, path, "", 0, problem=f"the database cannot be read: {error}")
