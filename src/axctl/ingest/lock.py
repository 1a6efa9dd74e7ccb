"""One ingest at a time. Others leave their request for the holder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from axctl.base import paths
from axctl.base.records import content_id
from axctl.store.stages import Request


@contextmanager
def attempt() -> Iterator[bool]:
    """Whether the lock was had. The system frees it when its holder dies."""
    with open(os.path.join(paths.data_directory(), "ingest.lock"), "a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
            return
        # A forked worker that outlived this process would otherwise go on holding the lock.
        os.register_at_fork(after_in_child=file.close)
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        yield True


def holder_pid() -> int | None:
    with open(paths.data("ingest.lock")) as file:
        return int(text) if (text := file.read().strip()).isdigit() else None


def enqueue(request: Request) -> None:
    content = msgspec.json.encode(request)
    paths.replace_file(os.path.join(paths.data_directory("queue"), f"{content_id(content)}.json"), content)


def queued() -> list[str]:
    folder = paths.data_directory("queue")
    return sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json"))


def take(path: str) -> Request:
    request = msgspec.convert(paths.read_json(path), Request)
    os.remove(path)
    return request
