"""Reading a JSON Lines transcript from where the last reading stopped."""

import io
import json
from hashlib import blake2b
from typing import IO, Any, Self, TypeVar, cast

import msgspec
from msgspec import Raw, Struct

from axctl.sources.base import Cursor, Reading, Skipped, Unit
from axctl.sources.recorder import Recorder

T = TypeVar("T")

LONGEST_LINE = 256 * 2**20
_BYTES_PER_READING = 32 * 2**20
_BUFFER = 2**20
_FINGERPRINT_BYTES = 1024
# What a line of the wrong shape can raise inside a parser.
_BAD_LINE = (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError, msgspec.MsgspecError)


class LineParser(Struct, kw_only=True):
    """A fold over lines. Its fields are all that it remembers, and are saved between readings."""

    recorders: dict[str, Recorder] = {}

    @classmethod
    def begin(cls, unit: Unit) -> Self:
        raise NotImplementedError

    def feed(self, line: bytes) -> None:
        raise NotImplementedError


def decode(decoder: msgspec.json.Decoder[T], data: bytes | Raw | str) -> T:
    """Decode JSON, replacing invalid UTF-8 and lone surrogates, which msgspec refuses."""
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeError):
        text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
        text = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
        return decoder.decode(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


_ANY = msgspec.json.Decoder()


def json_object(data: Any) -> dict[str, Any]:
    """The object that a value is or that its JSON text holds; empty for anything else."""
    if isinstance(data, str | bytes | Raw):
        try:
            data = decode(_ANY, data) if len(data) else None
        except ValueError:
            return {}
    return data if isinstance(data, dict) else {}


def _open(path: str) -> IO[bytes]:
    if not path.endswith(".zst"):
        return open(path, "rb", buffering=_BUFFER)
    import zstandard

    return io.BufferedReader(cast("io.RawIOBase", zstandard.open(path, "rb")), _BUFFER)


def _fingerprint(path: str, offset: int) -> str:
    """A hash of the first and last bytes before an offset, which an append leaves alone."""
    with open(path, "rb") as file:
        head = file.read(min(offset, _FINGERPRINT_BYTES))
        file.seek(max(0, offset - _FINGERPRINT_BYTES))
        return blake2b(head + file.read(min(offset, _FINGERPRINT_BYTES)), digest_size=8).hexdigest()


def read_lines(parser_type: type[LineParser], unit: Unit, cursor: Cursor | None) -> Reading:
    """Read what a file has gained. A cursor with no state only tells whether the file is still whole."""
    is_plain = not unit.path.endswith(".zst")
    is_whole = cursor is not None and is_plain and cursor.fingerprint == _fingerprint(unit.path, cursor.offset)
    resumed = bool(cursor and is_whole and cursor.state)
    if cursor and resumed:
        parser, offset, number = msgspec.msgpack.decode(cursor.state, type=parser_type), cursor.offset, cursor.line
    else:
        parser, offset, number = parser_type.begin(unit), 0, 0
    skipped: list[Skipped] = []
    stop_at = offset + _BYTES_PER_READING if is_plain else float("inf")
    with _open(unit.path) as file:
        if offset:
            file.seek(offset)
        while offset < stop_at and (line := file.readline(LONGEST_LINE + 1)):
            size, is_complete, problem = len(line), line.endswith(b"\n"), None
            if size > LONGEST_LINE:
                problem = f"the line is longer than {LONGEST_LINE >> 20} MiB"
                while not is_complete and (line := file.readline(_BUFFER)):
                    size, is_complete = size + len(line), line.endswith(b"\n")
            elif not line.isspace():
                try:
                    parser.feed(line)
                except _BAD_LINE as error:
                    problem = str(error)[:200] or type(error).__name__
            if problem and not is_complete:
                break  # Still being written.
            if problem:
                skipped.append(Skipped(number + 1, problem))
            offset += size
            number += is_complete
    sessions = [facts for recorder in parser.recorders.values() if (facts := recorder.drain())]
    fingerprint = _fingerprint(unit.path, offset) if is_plain else ""
    return Reading(
        sessions,
        Cursor(offset, number, fingerprint, msgspec.msgpack.encode(parser)),
        resumed=resumed,
        has_more=offset >= stop_at,
        was_cut=cursor is not None
        and not is_whole
        and (offset < cursor.offset or bool(cursor.fingerprint and is_plain)),
        skipped=skipped,
    )
