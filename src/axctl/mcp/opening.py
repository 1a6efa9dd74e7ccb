"""A client's first request, when the server was slow to start.

A client may probe with `server/discover`, stop waiting, and send `initialize`. The library lets the first request fix
the protocol version, so it would refuse the second, and the session would have no tools.
"""

import io
import os
import select
import sys
from contextlib import suppress
from typing import Any

_MOST_WAITING = 2**16


class _Resumed(io.RawIOBase):
    """Standard input, after what was taken from it."""

    def __init__(self, taken: bytes) -> None:
        self._taken = taken

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        given, self._taken = self._taken[: len(buffer)] or os.read(0, len(buffer)), self._taken[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)


def drop_abandoned_probe() -> None:
    with suppress(OSError):
        if sys.stdin.fileno() == 0 and select.select([0], [], [], 0)[0]:
            waiting = os.read(0, _MOST_WAITING)
            first, _, rest = waiting.partition(b"\n")
            is_abandoned = b'"server/discover"' in first and b'"initialize"' in rest
            sys.stdin = io.TextIOWrapper(io.BufferedReader(_Resumed(rest if is_abandoned else waiting)))
