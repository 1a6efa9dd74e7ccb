"""Reading a JSON Lines transcript from where the last reading stopped."""

import io
import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any, ClassVar, Self, TypeVar, cast

import msgspec
from msgspec import Raw, Struct

from axctl.base.patterns import lazy_pattern
from axctl.harnesses.reading import rewrites
from axctl.harnesses.reading.recorder import Recorder, text_of
from axctl.harnesses.reading.source import Cursor, Reading, Skipped, Unit

T = TypeVar("T")

LONGEST_LINE = 256 * 2**20
_BYTES_PER_READING = 16 * 2**20
_BUFFER = 2**18
_MOST_BAD_FIELDS = 8
_OPENING_LINES = 200
_LONGEST_OPENING_LINE = 2**20
# What a line of the wrong shape can raise inside a parser.
BAD_RECORD = (ValueError, TypeError, AttributeError, LookupError, RecursionError, OverflowError, msgspec.MsgspecError)

_END_LENGTHS = (2**13, 2**18)
_TIME = re.compile(rb'"timestamp": ?"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[.\d]*Z"')


class LineParser(Struct, kw_only=True):
    """A fold over lines. Its fields are all that it remembers, and are saved between readings."""

    # So many bytes at the start of a file may change without the rest being new.
    rewritten_bytes: ClassVar[int] = 0

    recorders: dict[str, Recorder] = {}
    # For `Reading.titles`.
    titles: dict[str, str] = {}
    # For `Reading.unknown_records`.
    unknown_records: int = 0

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


def decode_what_fits(decoder: msgspec.json.Decoder[T], data: bytes, faults: list[str]) -> T:
    """Decode a record without any fields of the wrong type, and note what was wrong with those."""
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError):
        return _decode_mended(decoder, data, faults)


def _decode_mended(decoder: msgspec.json.Decoder[T], data: bytes, faults: list[str]) -> T:
    for _ in range(_MOST_BAD_FIELDS):
        try:
            return decode(decoder, data)
        except msgspec.ValidationError as error:
            *steps, last = _PATH_STEP.findall(str(error).rpartition(" - at `$")[2]) or [None]
            if not last or " - at `$" not in str(error):
                raise
            holder = record = decode(_ANY, data)
            for name, index in steps:
                holder = holder[name or int(index)]
            del holder[last[0] or int(last[1])]
            data = msgspec.json.encode(record)
            faults.append(f"a field was left out: {describe(error)}")
    return decode(decoder, data)


_PATH_STEP = lazy_pattern(r"\.(\w+)|\[(\d+)\]")
_JSON_TEXT = (str, bytes, Raw)
_ANY = msgspec.json.Decoder()
_OBJECT = msgspec.json.Decoder(dict[str, Any])
_SPACE = lazy_pattern(r"[\s\ufeff]*")


def json_line(data: bytes | str) -> dict[str, Any]:
    """The object that some JSON text must hold."""
    return decode(_OBJECT, data)


def json_value(data: str | bytes | Raw) -> Any:
    """None for text that is no JSON."""
    try:
        return decode(_ANY, data) if len(data) else None
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return None


def json_object(data: Any) -> dict[str, Any]:
    """The object that a value is or that its JSON text holds; empty for anything else."""
    if isinstance(data, _JSON_TEXT):
        data = json_value(data)
    return data if isinstance(data, dict) else {}


class _Decompressed(io.RawIOBase):
    """A zstd file's content, up to any damage."""

    def __init__(self, path: str) -> None:
        import zstandard

        self._stream, self._damage = zstandard.open(path, "rb"), zstandard.ZstdError
        self.problem: str | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.problem else int(self._stream.readinto(buffer))
        except self._damage as error:
            self.problem = f"the rest of the file is damaged ({error})"
            return 0

    def close(self) -> None:
        self._stream.close()
        super().close()


def open_lines(path: str) -> IO[bytes]:
    return io.BufferedReader(_Decompressed(path)) if path.endswith(".zst") else open(path, "rb", buffering=_BUFFER)


def first_directory(path: str) -> str | None:
    """The first working directory that a transcript names near its start."""
    with suppress(OSError, *BAD_RECORD), open_lines(path) as file:
        for _ in range(_OPENING_LINES if ".jsonl" in os.path.basename(path) else 0):
            if b'"cwd"' in (line := file.readline(_LONGEST_OPENING_LINE)):
                record = json_line(line)
                holders = (record, record.get("payload"), json_object(record.get("data")).get("context"))
                if found := next(filter(None, (text_of(json_object(one).get("cwd")) for one in holders)), None):
                    return found
    return None


def time_span(path: str) -> tuple[str, str] | None:
    """The earliest and the latest time in UTC near a transcript's two ends. None unless each end shows one."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        for length in _END_LENGTHS if path.endswith(".jsonl") else ():
            first, last = (_TIME.findall(os.pread(file.fileno(), length, at)) for at in (0, max(size - length, 0)))
            if first and last:
                return min(first + last).decode(), f"{max(first + last).decode()}.999Z"
    return None


def _run_together(line: bytes) -> list[bytes]:
    """The records of a line that holds several, as when two processes write at once."""
    text, decoder, records, start = line.decode(errors="replace"), json.JSONDecoder(), [], 0
    while (space := _SPACE.match(text, start)) and space.end() < len(text):
        start = decoder.raw_decode(text, space.end())[1]
        records.append(text[space.end() : start].encode())
    return records


def describe(error: Exception) -> str:
    return str(error)[:200] or type(error).__name__


def _feed_line(feed: Callable[[bytes], object], line: bytes) -> str | None:
    """Gives what is wrong with the line, if anything."""
    try:
        try:
            feed(line)
        except json.JSONDecodeError:
            for record in _run_together(line):
                feed(record)
    except BAD_RECORD as error:
        return describe(error)
    return None


def feed_lines(
    feed: Callable[[bytes], object],
    path: str,
    cursor: Cursor,
    stop_at: float = float("inf"),
    recorders: Iterable[Recorder] = (),
) -> list[Skipped]:
    """Give each line after the cursor to `feed`, and move the cursor past them."""
    skipped: list[Skipped] = []
    tail = rewrites.last_lines()
    with open_lines(path) as file:
        if cursor.offset:
            file.seek(cursor.offset)
        while cursor.offset < stop_at and (line := file.readline(LONGEST_LINE + 1)):
            size, is_complete, problem = len(line), line.endswith(b"\n"), None
            if size > LONGEST_LINE:
                problem = f"the line is longer than {LONGEST_LINE >> 20} MiB"
                while not is_complete and (line := file.readline(_BUFFER)):
                    size, is_complete = size + len(line), line.endswith(b"\n")
            elif not line.isspace():
                problem = _feed_line(feed, line)
            if problem and not is_complete and not path.endswith(".zst"):
                break  # Still being written.
            if problem:
                skipped.append(Skipped(cursor.line + 1, problem))
            for recorder in recorders:
                if recorder.faults:
                    skipped += [Skipped(cursor.line + 1, fault) for fault in recorder.take_faults()]
            cursor.offset += size
            if is_complete:
                cursor.line += 1
                tail.append(line)
        cursor.times = rewrites.times(tail, cursor.times)
        if path.endswith(".zst"):
            damage = cast("io.BufferedReader[_Decompressed]", file).raw.problem
            if damage or not cursor.offset:
                skipped.append(Skipped(cursor.line + 1, damage or "the compressed file holds no whole line"))
    return skipped


def _is_as_it_was(unit: Unit, earlier: Cursor, start: int) -> bool:
    if earlier.stamp == unit.stamp or earlier.checksum is None:
        return True
    return earlier.checksum == rewrites.checksum(unit.path, start, earlier.offset)


def read_lines(parser_type: type[LineParser], unit: Unit, earlier: Cursor | None) -> Reading:
    """Read what a file has gained. A cursor with no state only tells whether the file is still whole."""
    is_plain, start = not unit.path.endswith(".zst"), parser_type.rewritten_bytes
    earlier = earlier or Cursor()
    is_comparable = is_plain and bool(earlier.fingerprint)
    has_same_ends = is_comparable and earlier.fingerprint == rewrites.fingerprint(unit.path, start, earlier.offset)
    is_intact = has_same_ends and _is_as_it_was(unit, earlier, start)
    was_edited = is_comparable and not is_intact and (has_same_ends or rewrites.has_same_records(unit.path, earlier))
    if resumed := is_intact and bool(earlier.state) and earlier.offset > start:
        parser, cursor = msgspec.msgpack.decode(earlier.state, type=parser_type), msgspec.structs.replace(earlier)
    else:
        parser, cursor = parser_type.begin(unit), Cursor()
    first, stop_at = max(start, cursor.offset), cursor.offset + _BYTES_PER_READING if is_plain else float("inf")
    skipped = feed_lines(parser.feed, unit.path, cursor, stop_at, parser.recorders.values())
    sessions = [facts for recorder in parser.recorders.values() if (facts := recorder.drain())]
    unknown, titles = parser.unknown_records, parser.titles
    parser.unknown_records, parser.titles = 0, {}
    cursor.stamp, cursor.state = unit.stamp, msgspec.msgpack.encode(parser)
    if is_plain:
        cursor.fingerprint = rewrites.fingerprint(unit.path, start, cursor.offset)
        cursor.checksum = rewrites.checksum(unit.path, first, cursor.offset, cursor.checksum or 0)
    was_cut = not (is_intact or was_edited) and (is_comparable or cursor.offset < earlier.offset)
    return Reading(sessions, cursor, resumed, cursor.offset >= stop_at, was_cut, skipped, unknown, titles, was_edited)
