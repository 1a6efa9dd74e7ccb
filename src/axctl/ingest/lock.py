"""One ingest at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from axctl.base import paths

_NAME = "ingest.lock"


def _try(file: IO[bytes], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def attempt() -> Iterator[bool]:
    """Whether the lock was had. The system frees it when its holder dies."""
    with open(os.path.join(paths.data_directory(), _NAME), "ab", buffering=0) as file:
        while not _try(file, fcntl.LOCK_EX):
            if not _try(file, fcntl.LOCK_SH):
                yield False
                return
            # It was only someone looking, as `is_held` does.
            fcntl.flock(file, fcntl.LOCK_UN)
        # A forked worker that outlived this process would otherwise go on holding the lock.
        os.register_at_fork(after_in_child=file.close)
        with suppress(OSError):
            file.truncate(0)
            file.write(b"%d\n" % os.getpid())
        yield True


def is_held() -> bool:
    """It writes nothing, and keeps no ingest from starting."""
    with suppress(OSError), open(paths.data(_NAME), "rb") as file:
        return not _try(file, fcntl.LOCK_SH)
    return False


def holder_pid() -> int | None:
    with suppress(OSError, ValueError), open(paths.data(_NAME), "rb") as file:
        return int(file.read())
    return None
