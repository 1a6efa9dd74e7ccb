"""Running some stages ahead of their turn, on a spare core.

The ingest still runs each of them in its turn, and finds the work done. So nothing depends on this process.
"""

import gc
import json
import os
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial

from axctl.ingest.stage_list import RUN_AHEAD, STAGES
from axctl.store import database
from axctl.store.stages import Context, Counts, Request, Stage

_SECONDS_BETWEEN_TRIES = 0.002
_MOST_TRIES = 30_000
# The ingest holds a large one, and each of its commits would empty this one.
_SMALL_CACHE = "PRAGMA cache_size = -8000"
_NICENESS = 5


class SpareCore:
    """A process that loads its code at once. It reads a stage's name on each line, and answers with its counts."""

    def __init__(self, cleanup: ExitStack) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # Not a fork, which would share the state of SQLite's locks with the ingest.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = cleanup.enter_context(Popen(command, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
        cleanup.callback(self._process.kill)
        self._begun: list[Stage] = []

    def in_turn(self, stage: Stage) -> Stage:
        """Begin what may run beside a stage, and give the stage to run."""
        for later in RUN_AHEAD.get(stage, ()):
            with suppress(OSError):
                if self._process.stdin and self._process.stdin.write(f"{later.name}\n".encode()):
                    self._begun.append(later)
        return stage._replace(run=partial(self._finish, stage)) if stage in self._begun else stage

    def _finish(self, stage: Stage, context: Context) -> Counts:
        done = json.loads((self._process.stdout and self._process.stdout.readline()) or "{}")
        return {name: max(count, done.get(name, 0)) for name, count in stage.run(context).items()}


def _try_again_soon(tries: int) -> bool:
    """The ingest leaves only short gaps between its transactions, which SQLite's own long pauses would miss."""
    time.sleep(_SECONDS_BETWEEN_TRIES)
    return tries < _MOST_TRIES


def _serve() -> None:
    from queue import SimpleQueue
    from threading import Thread

    from axctl.lessons import kinds

    asked: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in open(0, closefd=False):  # noqa: SIM115
            asked.put(line.strip())
        os._exit(0)  # The ingest has ended, or was killed.

    os.nice(_NICENESS)
    gc.set_threshold(200_000)
    Thread(target=listen, daemon=True).start()
    for name in kinds.KINDS:
        kinds.kind(name)
    stages = {stage.name: stage for stage in STAGES}
    stage = stages[asked.get()]
    with database.writing() as store:
        store.run(_SMALL_CACHE)
        store.connection.set_busy_handler(_try_again_soon)
        while True:
            print(json.dumps(stage.run(Context(store, Request(), lambda _done, _total: None, []))), flush=True)
            stage = stages[asked.get()]


if __name__ == "__main__":
    _serve()
