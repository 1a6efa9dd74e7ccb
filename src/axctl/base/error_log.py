"""Where an error goes when nobody is there to read it."""

import os
import time
from contextlib import suppress

from axctl.base import paths

_LARGEST_LOG = 2**20


def record(name: str) -> str:
    """Log the exception being handled, and give the log's path. It never raises."""
    import traceback

    path, report = paths.data("logs", f"{name}.log"), traceback.format_exc()
    with suppress(OSError):
        paths.data_directory("logs")
        is_full = os.path.exists(path) and os.path.getsize(path) > _LARGEST_LOG
        with open(path, "w" if is_full else "a", encoding="utf-8", errors="replace") as log:
            log.write(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {report}\n")
    return path
