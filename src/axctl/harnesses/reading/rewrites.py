"""Whether a file still holds what was read from it: as it was, edited in place, or no longer."""

from collections import deque
from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice
from zlib import crc32

from axctl.base.patterns import lazy_pattern
from axctl.harnesses.reading.source import Cursor

_FINGERPRINT_BYTES = 1024
_CHUNK = 2**18
_TAIL_LINES = 8
_TIME = lazy_pattern(rb'"timestamp": ?("[^"]{1,40}"|\d{1,20})')


def fingerprint(path: str, start: int, end: int) -> str:
    """A hash of the first and last bytes of a stretch of a file, which an append leaves alone."""
    length = max(0, min(end - start, _FINGERPRINT_BYTES))
    with open(path, "rb") as file:
        file.seek(start)
        head = file.read(length)
        file.seek(end - length)
        return blake2b(head + file.read(length), digest_size=8).hexdigest()


def checksum(path: str, start: int, end: int, so_far: int = 0) -> int:
    """Of every byte in a stretch of a file. `so_far` is that of the stretch before it."""
    with open(path, "rb", buffering=0) as file:
        file.seek(start)
        for position in range(start, end, _CHUNK):
            so_far = crc32(file.read(min(_CHUNK, end - position)), so_far)
    return so_far


def last_lines(lines: Iterable[bytes] = ()) -> deque[bytes]:
    return deque(lines, maxlen=_TAIL_LINES)


def times(lines: Iterable[bytes], earlier: Iterable[bytes] = ()) -> list[bytes]:
    """The time on each of the last few lines. Editing a transcript's words leaves these alone."""
    return [*earlier, *(time[1] if (time := _TIME.search(line)) else b"" for line in lines)][-_TAIL_LINES:]


def has_same_records(path: str, earlier: Cursor) -> bool:
    with open(path, "rb", buffering=_CHUNK) as file:
        return any(earlier.times) and times(last_lines(islice(file, earlier.line))) == earlier.times
