"""Mining lessons on a spare core, while the ingest runs the stages that mining does not read.

The ingest still runs the `lessons` stage in its turn, and finds the work done. So nothing depends on this process.
"""

import gc
import os
import sys
import time
from contextlib import ExitStack, suppress

from axctl.lessons import kinds
from axctl.lessons.stage import STAGE
from axctl.store import database
from axctl.store.stages import Context, Request

_SECONDS_BETWEEN_TRIES = 0.002
_MOST_TRIES = 30_000
# The ingest holds a large one, and each of its commits would empty this one.
_SMALL_CACHE = "PRAGMA cache_size = -8000"


class Miner:
    """A process that loads its code at once, and mines when it is told to."""

    def __init__(self, cleanup: ExitStack) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # Not a fork, which would share the state of SQLite's locks with the ingest.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = cleanup.enter_context(Popen(command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL))
        cleanup.callback(self._process.kill)

    def begin(self) -> None:
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.write(b"\n")

    def wait(self) -> None:
        self._process.wait()


def _exit_with_the_ingest() -> None:
    os.read(0, 1)
    os._exit(1)


def _try_again_soon(tries: int) -> bool:
    """The ingest leaves only short gaps between its transactions, which SQLite's own long pauses would miss."""
    time.sleep(_SECONDS_BETWEEN_TRIES)
    return tries < _MOST_TRIES


def _mine_when_told() -> None:
    import threading

    gc.set_threshold(200_000)
    for name in kinds.KINDS:
        kinds.kind(name)
    if os.read(0, 1):
        threading.Thread(target=_exit_with_the_ingest, daemon=True).start()
        with database.writing() as store:
            store.run(_SMALL_CACHE)
            store.connection.set_busy_handler(_try_again_soon)
            STAGE.run(Context(store, Request(), lambda _done, _total: None, []))
    os._exit(0)


if __name__ == "__main__":
    _mine_when_told()
