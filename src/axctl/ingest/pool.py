"""Running reading jobs, in worker processes when there is enough work to repay starting them."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator

import msgspec

from axctl.errors import AxError
from axctl.ingest.reader import Job, Result, read, read_packed

_LEAST_BYTES_FOR_WORKERS = 8 * 2**20
# Past this, the one writer is the limit and more workers only take memory.
_MOST_WORKERS = 4
# Enough for a worker to stay busy while the writer commits a batch.
_JOBS_AHEAD = 8


def results(jobs: deque[Job]) -> Iterator[Result]:
    """The result of each job. The caller may add jobs as it goes."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    unread = sum(max(0, job.unit.size - (job.cursor.offset if job.cursor and job.cursor.state else 0)) for job in jobs)
    if workers > 1 and len(jobs) > 1 and unread >= _LEAST_BYTES_FOR_WORKERS:
        yield from _from_workers(jobs, workers)
    while jobs:
        yield read(jobs.popleft())


def _from_workers(jobs: deque[Job], workers: int) -> Iterator[Result]:
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
    from multiprocessing import get_context

    decoder = msgspec.msgpack.Decoder(Result)
    running: set[Future[bytes]] = set()
    # Forking saves each worker its imports, but is safe only on Linux and with no other thread.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    pool = ProcessPoolExecutor(workers, get_context(method), _start_worker)
    try:
        while jobs or running:
            while jobs and len(running) < workers * _JOBS_AHEAD:
                running.add(pool.submit(read_packed, msgspec.msgpack.encode(jobs.popleft())))
            finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
            running.remove(finished)
            yield decoder.decode(finished.result())
    except BrokenExecutor as error:
        raise AxError("A worker process died. Finished work is kept; run `ax ingest` again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Records hold no cycles, and looking for them among so many objects is a tenth of the work.
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
