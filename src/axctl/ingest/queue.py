"""Requests that arrive during an ingest. Its holder takes them before it exits."""

import os
from contextlib import suppress

import msgspec

from axctl.base import paths
from axctl.base.records import content_id
from axctl.store.stages import Request


def add(request: Request) -> None:
    content = msgspec.json.encode(request)
    paths.replace_file(os.path.join(paths.data_directory("queue"), f"{content_id(content)}.json"), content)


def waiting() -> list[str]:
    return [path for path in paths.files_in("queue") if path.endswith(".json")]


def take(path: str) -> Request:
    """A damaged request stands for a plain ingest, which does all that most ask."""
    content = paths.read_json(path)
    os.remove(path)
    with suppress(msgspec.ValidationError):
        return msgspec.convert(content, Request)
    return Request()
