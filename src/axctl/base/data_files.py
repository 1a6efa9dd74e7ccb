"""The one list of what ax keeps in its data directory. Purging, backing up, forgetting and cleaning all read it."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from axctl.base import paths

EARLIER_STORES = "ax.db.format-*.bak"
# A backup carries the small files in this table, so that it is one file.
BACKED_UP_FILES = "backed_up_file"


class DataFile(NamedTuple):
    pattern: str
    # Nothing could make it again, so a backup carries it.
    is_original: bool = False
    # It is text that may quote a session, so it is cleaned of secrets along with the store.
    is_quoting: bool = False
    # It can go at any time, and does when a session is forgotten, because it may hold that session's words.
    is_disposable: bool = False


CONTENTS = (
    # With its write-ahead log, and the copy from before each migration.
    DataFile("ax.db*"),
    DataFile("ax-repos.txt", is_original=True),
    DataFile("backups"),
    DataFile("briefing", is_quoting=True),
    DataFile("copies", is_original=True),
    DataFile("daemon.*"),
    DataFile("forgotten"),
    DataFile("handoffs", is_disposable=True),
    DataFile("inbox", is_quoting=True),
    DataFile("ingest.lock"),
    DataFile("install.json", is_original=True),
    DataFile("journal", is_original=True, is_quoting=True),
    DataFile("learn.lock"),
    DataFile("logs", is_quoting=True),
    DataFile("prices", is_original=True),
    DataFile("progress", is_quoting=True),
    DataFile("queue"),
    DataFile("report.html", is_disposable=True),
    DataFile("reviews", is_original=True, is_quoting=True),
    DataFile("streams", is_quoting=True),
)


def entry_of(name: str) -> DataFile | None:
    """None for a name that is not ax's. A draft that a crash left behind goes with what it was to become."""
    return next((one for one in CONTENTS if fnmatch(name, one.pattern) or fnmatch(name, f"{one.pattern}.*.tmp")), None)


def files() -> Iterator[tuple[str, DataFile]]:
    """Every regular file of ax's, by its full path."""
    for name in sorted(os.listdir(paths.data())) if os.path.isdir(paths.data()) else ():
        if entry := entry_of(name):
            below = (os.path.join(folder, one) for folder, _, names in os.walk(paths.data(name)) for one in names)
            yield from ((path, entry) for path in (paths.data(name), *below) if os.path.isfile(path))


def earlier_stores() -> list[str]:
    return [path for path, _ in files() if fnmatch(os.path.basename(path), EARLIER_STORES)]


def backups() -> list[str]:
    return sorted(path for path in paths.files_in("backups") if path.endswith(".db"))


def remove_disposable() -> None:
    for path, entry in list(files()):
        if entry.is_disposable:
            paths.remove(path)
