"""The one list of what ax keeps in its data directory. Purging, backing up, forgetting and cleaning all read it."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from typing import NamedTuple

from axctl.base import paths

EARLIER_STORES = "ax.db.format-*.bak"
# A backup carries the small files in this table, so that it is one file.
BACKED_UP_FILES = "backed_up_file"


class Entry(NamedTuple):
    pattern: str
    # Nothing could make it again, so a backup carries it.
    is_original: bool = False
    # It is text that may quote a session, so it is cleaned of secrets along with the store.
    is_quoting: bool = False
    # It can go at any time, and does when a session is forgotten, because it may hold that session's words.
    is_disposable: bool = False


CONTENTS = (
    # With its write-ahead log, and the copy from before each migration.
    Entry("ax.db*"),
    Entry("ax-repos.txt", is_original=True),
    Entry("backups"),
    Entry("briefing", is_quoting=True),
    Entry("copies", is_original=True),
    Entry("daemon.*"),
    Entry("forgotten"),
    Entry("handoffs", is_disposable=True),
    Entry("inbox", is_quoting=True),
    Entry("ingest.lock"),
    Entry("install.json", is_original=True),
    Entry("journal", is_original=True, is_quoting=True),
    Entry("learn.lock"),
    Entry("logs", is_quoting=True),
    Entry("prices", is_original=True),
    Entry("progress", is_quoting=True),
    Entry("queue"),
    Entry("report.html", is_disposable=True),
    Entry("reviews", is_original=True, is_quoting=True),
    Entry("streams", is_quoting=True),
)


def entry_of(name: str) -> Entry | None:
    """None for a name that is not ax's. A draft that a crash left behind goes with what it was to become."""
    return next((one for one in CONTENTS if fnmatch(name, one.pattern) or fnmatch(name, f"{one.pattern}.*.tmp")), None)


def files() -> Iterator[tuple[str, Entry]]:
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
