"""Running reading jobs, in worker processes when there is enough work to repay starting them."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from axctl.errors import AxError
from axctl.ingest.reader import Job, Result, read, read_packed

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_CORES = os.cpu_count() or 1
_LEAST_BYTES_FOR_WORKERS = 8 * 2**20
# Past this, the one writer is the limit and more workers only take memory.
_MOST_WORKERS = 4
# Enough for the workers to stay busy while the writer commits a batch.
_BYTES_AHEAD = 96 * 2**20
_JOBS_AHEAD = 100
_WORKER_NICENESS = 5


def results(jobs: deque[Job]) -> Iterator[Result]:
    """The result of each job. The caller may add jobs as it goes."""
    if _CORES > 1 and len(jobs) > 1 and sum(map(_unread, jobs)) >= _LEAST_BYTES_FOR_WORKERS:
        yield from _from_workers(jobs, min(_CORES, _MOST_WORKERS))
    while jobs:
        yield read(jobs.popleft())


def _unread(job: Job) -> int:
    return max(0, job.unit.size - (job.cursor.offset if job.cursor and job.cursor.state else 0))


def _from_workers(jobs: deque[Job], count: int) -> Iterator[Result]:
    """Each worker has a pipe of its own. ProcessPoolExecutor shares one, and hangs if a worker dies while writing."""
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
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

    decoder = msgspec.msgpack.Decoder(Result)
    running: dict[Future[bytes], int] = {}
    # The workers end first, which frees the threads that wait for them.
    with ThreadPoolExecutor(count) as threads, ExitStack() as workers:
        for _ in range(count):
            idle.put(_start_worker(workers))
        while jobs or running:
            while jobs and len(running) < _JOBS_AHEAD and sum(running.values()) < _BYTES_AHEAD:
                size = min(_unread(job := jobs.popleft()), _BYTES_AHEAD // (count + 2))
                running[threads.submit(exchange, msgspec.msgpack.encode(job))] = size
            finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
            del running[finished]
            yield decoder.decode(finished.result())


def _start_worker(cleanup: ExitStack) -> "Connection":
    from multiprocessing import Pipe

    own_end, workers_end = Pipe()
    with workers_end:
        _start(cleanup, partial(_work, workers_end))
    return own_end


def aside(cleanup: ExitStack, task: Callable[[], object]) -> None:
    """Start a task on a spare core, if there is one. It may not finish, so nothing must depend on it."""
    if _CORES > 1:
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
    # Records hold no cycles, and looking for them among so many objects is a tenth of the work.
    gc.disable()
    # The one writer is what all workers wait for, so it has the first claim on the cores.
    os.nice(_WORKER_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, OSError, AxError):
        task()


def _work(pipe: "Connection") -> None:
    while True:
        pipe.send_bytes(read_packed(pipe.recv_bytes()))


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
