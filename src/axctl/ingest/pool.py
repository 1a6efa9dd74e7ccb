"""Running reading jobs, in worker processes when there is enough work to repay starting them."""

import gc
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from axctl.base.errors import AxError

if TYPE_CHECKING:
    from concurrent.futures import Future
    from multiprocessing.connection import Connection

    from axctl.ingest.reader import Job, Result

_CORES = os.cpu_count() or 1
_LEAST_BYTES_FOR_WORKERS = 8 * 2**20
# Past this, the one writer is the limit and more workers only take memory.
_WORKERS = min(_CORES, 4)
# Enough for the workers to stay busy while the writer commits a batch.
_BYTES_AHEAD = 96 * 2**20
_JOBS_AHEAD = 400
_WORKER_NICENESS = 5


class Readers:
    """Runs the jobs of one stage after another. Its workers last until `close`."""

    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._submit: Callable[[bytes], Future[bytes]] | None = None
        # Later stages' jobs that are already begun, by their packed form.
        self._early: dict[bytes, Future[bytes]] = {}
        # The bytes that each begun job has to read.
        self._sizes: dict[Future[bytes], int] = {}

    def close(self) -> None:
        self._submit, self._early, self._sizes = None, {}, {}
        self._cleanup.close()

    def results(self, jobs: "deque[Job]", upcoming: "Iterator[Job]") -> "Iterator[Result]":
        """The result of each job. The caller may add jobs as it goes. Workers with none left begin on `upcoming`."""
        from axctl.ingest.reader import read

        if self._submit or (has_spare_core() and len(jobs) > 1 and sum(map(_unread, jobs)) >= _LEAST_BYTES_FOR_WORKERS):
            try:
                yield from self._from_workers(jobs, upcoming)
            except BaseException:
                self.close()
                raise
        while jobs:
            yield read(jobs.popleft())

    def _from_workers(self, jobs: "deque[Job]", upcoming: "Iterator[Job]") -> "Iterator[Result]":
        from concurrent.futures import FIRST_COMPLETED, wait

        from axctl.ingest.reader import Result

        decoder = msgspec.msgpack.Decoder(Result)
        running: set[Future[bytes]] = set()
        while jobs or running:
            while jobs and self._has_room(running):
                packed = msgspec.msgpack.encode(job := jobs.popleft())
                running.add(self._early.pop(packed) if packed in self._early else self._begin(job, packed))
            while not jobs and self._has_room(self._sizes) and (later := next(upcoming, None)):
                if (packed := msgspec.msgpack.encode(later)) not in self._early:
                    self._early[packed] = self._begin(later, packed)
            running.remove(finished := wait(running, return_when=FIRST_COMPLETED).done.pop())
            del self._sizes[finished]
            yield decoder.decode(finished.result())

    def _has_room(self, begun: "Collection[Future[bytes]]") -> bool:
        return len(begun) < _JOBS_AHEAD and sum(map(self._sizes.__getitem__, begun)) < _BYTES_AHEAD

    def _begin(self, job: "Job", packed: bytes) -> "Future[bytes]":
        self._submit = self._submit or _start_workers(self._cleanup)
        future = self._submit(packed)
        self._sizes[future] = min(_unread(job), _BYTES_AHEAD // (_WORKERS + 2))
        return future


def _unread(job: "Job") -> int:
    return max(0, job.unit.size - (job.cursor.offset if job.cursor and job.cursor.state else 0))


def _start_workers(cleanup: ExitStack) -> "Callable[[bytes], Future[bytes]]":
    """Each worker has a pipe of its own. ProcessPoolExecutor shares one, and hangs if a worker dies while writing."""
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    idle: SimpleQueue[Connection] = SimpleQueue()

    def exchange(job: bytes) -> bytes:
        pipe = idle.get()
        try:
            pipe.send_bytes(job)
            return pipe.recv_bytes()
        except (EOFError, OSError) as error:
            raise AxError("A worker process died. Finished work is kept; run `ax ingest` again.") from error
        finally:
            idle.put(pipe)

    # The workers end first, which frees the threads that wait for them.
    threads = cleanup.enter_context(ThreadPoolExecutor(_WORKERS))
    for _ in range(_WORKERS):
        idle.put(_start_worker(cleanup))
    return lambda job: threads.submit(exchange, job)


def _start_worker(cleanup: ExitStack) -> "Connection":
    from multiprocessing import Pipe

    own_end, workers_end = Pipe()
    with workers_end:
        _start(cleanup, partial(_work, workers_end))
    return own_end


def has_spare_core() -> bool:
    return _CORES > 1


def aside(cleanup: ExitStack, task: Callable[[], object]) -> None:
    """Start a task on a spare core, if there is one. It may not finish, so nothing must depend on it."""
    if has_spare_core():
        _start(cleanup, task)


def _start(cleanup: ExitStack, task: Callable[[], object]) -> None:
    from multiprocessing import get_context

    # Forking saves each worker its imports, but is safe only on Linux and with no other thread.
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    context = get_context("fork") if may_fork else get_context("spawn")
    process = context.Process(target=_in_child, args=(task,), daemon=True)
    process.start()
    cleanup.callback(process.join)
    cleanup.callback(process.kill)


def _in_child(task: Callable[[], object]) -> None:
    import signal

    # Records hold no cycles, and looking for them among so many objects is a tenth of the work.
    gc.disable()
    # The one writer is what all workers wait for, so it has the first claim on the cores.
    os.nice(_WORKER_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError, AxError):
        task()


def _work(pipe: "Connection") -> None:
    from axctl.ingest.reader import read_packed

    while True:
        pipe.send_bytes(read_packed(pipe.recv_bytes()))


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
