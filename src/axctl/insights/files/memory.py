"""Whether a file's history is worth telling an agent who is about to use the file, and what it is."""

import os
from collections.abc import Collection
from typing import NamedTuple

import apsw

from axctl.base import paths
from axctl.base.file_kinds import is_generated
from axctl.base.safety import is_safe_note
from axctl.insights.files.history import FileHistory, Row, locate
from axctl.store import migrations
from axctl.store.database import Store

MANY_EDITS = 3
_MOST_ITEMS = 3
_MOST_SESSIONS = 1000


class Memory(NamedTuple):
    file: str
    sessions: int
    edits: int
    corrections: list[Row]
    commits: list[Row]
    changed_together: list[Row]


class MemoryOffer(NamedTuple):
    reason: str
    file: str | None = None
    memory: Memory | None = None


def _open_without_waiting() -> Store | None:
    """A hook may not wait for a lock or migrate the store, so it reads only one that is ready."""
    if not os.path.exists(paths.store_file()):
        return None
    connection = apsw.Connection(paths.store_file(), flags=apsw.SQLITE_OPEN_READONLY)
    return Store(connection) if connection.pragma("user_version") == migrations.VERSION else None


def decide(files: list[str], directory: str, session_id: str, already_told: Collection[str]) -> MemoryOffer:
    """About the first of the files that is worth a note, else about the first. `already_told` holds real paths."""
    decisions = [
        _decide(os.path.realpath(os.path.join(directory, file)), directory, session_id, already_told) for file in files
    ]
    return next((one for one in decisions if one.memory), decisions[0] if decisions else MemoryOffer("no_files"))


def _decide(path: str, directory: str, session_id: str, already_told: Collection[str]) -> MemoryOffer:
    if is_generated(os.path.relpath(path, paths.checkout_root(path) or directory)):
        return MemoryOffer("suppressed_path", path)
    if path in already_told:
        return MemoryOffer("session_already_injected", path)
    if not (store := _open_without_waiting()):
        return MemoryOffer("no_prior_sessions", path)
    with store:
        repository_id, file = locate(store, path, directory)
        history = FileHistory(store, repository_id, [file], session_id)
        if not history.is_known():
            return MemoryOffer("no_prior_sessions", path)
        editors, corrections = history.editors(_MOST_SESSIONS), history.corrections(_MOST_ITEMS)
        if not (
            corrections or any(one["corrections"] or one["commits"] or one["edits"] >= MANY_EDITS for one in editors)
        ):
            return MemoryOffer("low_signal_only", path)
        memory = Memory(
            file,
            len(editors),
            sum(one["edits"] for one in editors),
            [one for one in corrections if is_safe_note(one["text"])],
            [one for one in history.commits(_MOST_ITEMS) if is_safe_note(one["subject"])],
            history.changed_together(_MOST_ITEMS),
        )
    return MemoryOffer("high_signal", path, memory)
