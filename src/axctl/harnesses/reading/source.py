"""The contract between a harness and the pipeline."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from axctl.base.records import Facts


class Unit(Struct, gc=False):
    """The smallest thing that can be read again alone: a file, or one conversation in a database."""

    source: str
    # Stays the same when the file is moved or compressed.
    key: str
    path: str
    # Changes whenever the content does.
    stamp: str
    size: int
    modified: float | None = None
    is_subagent: bool = False
    # Where the session ran, when listing it shows that.
    directory: str | None = None
    # Of several stores that can hold one session, the richest ranks highest.
    rank: int = 0
    # What listing learned from other files, for the reader. The stamp covers it.
    hints: dict[str, str] = {}
    # Why it cannot be read.
    problem: str | None = None


class Cursor(Struct):
    """Where reading stopped, and what the parser knew there."""

    offset: int = 0
    line: int = 0
    fingerprint: str = ""
    state: bytes = b""
    rank: int = 0
    # These tell text that was edited in place from text that is lost (rewrites.py).
    stamp: str = ""
    checksum: int | None = None
    times: list[bytes] = []
    text_length: int = 0


class Skipped(Struct):
    line: int | None
    reason: str


class Reading(Struct):
    sessions: list[Facts]
    cursor: Cursor
    # False when the unit was read from its start.
    resumed: bool = False
    # A long file is read in parts, to bound memory.
    has_more: bool = False
    # The unit no longer holds all that an earlier reading saw.
    was_cut: bool = False
    skipped: list[Skipped] = []
    # How many records were of a type that the parser does not know.
    unknown_records: int = 0
    # Titles for whichever session holds a turn, by its `native_id`.
    titles: dict[str, str] = {}
    # Text that an earlier reading saw has been changed, as when a word is masked. The old text must not linger.
    was_edited: bool = False


class Source(NamedTuple):
    name: str
    # Raise it when the parser changes, and files are read again.
    version: int
    discover: Callable[[], Iterable[Unit]]
    read: Callable[[Unit, Cursor | None], Reading]
    # Corrects the stored calls and files of a session, where an older reader got wrong what they still show.
    mend: Callable[[Facts], None] | None = None


def walk_files(root: str) -> list[str]:
    """Every file under a directory, following links but entering no directory twice."""
    found, seen, waiting = [], set(), [os.path.realpath(root)]
    while waiting:
        if (directory := waiting.pop()) not in seen:
            seen.add(directory)
            with suppress(OSError), os.scandir(directory) as entries:
                for entry in entries:
                    if not _is_directory(entry):
                        found.append(entry.path)
                    else:
                        waiting.append(os.path.realpath(entry.path) if entry.is_symlink() else entry.path)
    return sorted(found)


def _is_directory(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def file_unit(source: str, key: str, path: str, *, is_subagent: bool = False) -> Unit | None:
    """None when the file has vanished."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    stamp = f"{status.st_size}:{status.st_mtime_ns}"
    return Unit(source, key, path, stamp, status.st_size, status.st_mtime, is_subagent)
