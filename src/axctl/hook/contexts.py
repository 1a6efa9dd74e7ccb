"""What one agent's context holds of ax's words, and what it is owed. A compaction empties it.

The state is a small file for each agent of a session. Hooks that run at once take turns at it under a lock.
"""

import json
import os

from axctl.base import paths
from axctl.briefing import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from axctl.hook.event import Event

_FOLDER = "progress"


class ContextWindow:
    def __init__(self, event: "Event") -> None:
        name = f"{journal.file_name(event.session_id)}.{journal.file_name(event.agent_id)[-40:]}.context"
        self._path = paths.data(_FOLDER, name)
        self._load()

    def _load(self) -> None:
        stored = paths.read_json(self._path)
        # The `source` of a start whose block has not reached the model.
        self.owed: str = stored.get("owed", "")
        # The ids of the rules that it has been reminded of.
        self.reminded: list[str] = stored.get("reminded", [])
        # How much of the transcript has been searched for a compaction.
        self.searched: int = stored.get("searched", 0)
        self._loaded = self._state()

    def _state(self) -> "dict[str, Any]":
        return {"owed": self.owed, "reminded": list(self.reminded), "searched": self.searched}

    def __enter__(self) -> "ContextWindow":
        import fcntl

        paths.data_directory(_FOLDER)
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._load()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with open(self._file, "r+b") as file:
            if not error and self._state() != self._loaded:
                file.write(json.dumps(self._state()).encode())
                file.truncate()


def note_compaction(event: "Event") -> None:
    """A harness that starts again afterwards says so then, and may yet call the compaction off."""
    if event.dialect.after_compaction != "starts":
        empty(event, owed="compact" if event.dialect.after_compaction == "loses" else "")


def empty(event: "Event", owed: str = "") -> None:
    if owed or ContextWindow(event).reminded:
        with ContextWindow(event) as context:
            context.owed, context.reminded = owed, []


def take_owed(event: "Event") -> str:
    """The source of the start that this event must make up for, if any. Only one hook gets it."""
    with ContextWindow(event) as context:
        is_compacted, context.searched = event.dialect.compaction_since(event.payload, context.searched)
        if is_compacted:
            context.owed, context.reminded = "compact", []
        owed, context.owed = context.owed, ""
    return owed


def note_start(event: "Event", *, is_heard: bool) -> None:
    source = event.text("source")
    if event.dialect.after_compaction == "loses" and not event.is_subagent:
        with ContextWindow(event) as context:
            context.owed = "" if is_heard else source
            context.searched = event.dialect.compaction_since(event.payload, context.searched)[1]
    elif event.dialect.after_compaction == "starts" and source in ("compact", "clear"):
        empty(event)
