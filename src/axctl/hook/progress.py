"""The Stop hook's view of a transcript. It reads only what the file has gained since the last call."""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from axctl.base import paths
from axctl.base.records import Mistake, Retro, Session
from axctl.briefing import journal
from axctl.harnesses import session_unit, source
from axctl.harnesses.reading.source import Cursor
from axctl.ingest.fold import FOLD_VERSION, Fold

_MOST_MISTAKES = 200


class Progress(Struct):
    version: tuple[int, int]
    cursor: Cursor | None = None
    session: Session | None = None
    fold: Fold = msgspec.field(default_factory=Fold)
    # The latest, by id.
    mistakes: dict[str, Mistake] = {}
    # Some sources are read whole every time, and give their old retros again.
    last_retro_at: str = ""


def advance(harness: str, session_id: str, path: str) -> tuple[Progress, list[Retro]]:
    """The session so far, and the retros that its new replies hold."""
    saved = os.path.join(paths.data_directory("progress"), journal.file_name(session_id))
    progress = Progress((source(harness).version, FOLD_VERSION))
    with suppress(OSError, msgspec.DecodeError), open(saved, "rb") as file:
        stored = msgspec.msgpack.decode(file.read(), type=Progress)
        progress = stored if stored.version == progress.version else progress
    retros: list[Retro] = []
    while unit := session_unit(harness, session_id, path):
        reading = source(harness).read(unit, progress.cursor)
        progress.cursor = reading.cursor
        if not reading.resumed:
            progress.fold, progress.mistakes = Fold(), {}
        for facts in reading.sessions[:1]:
            progress.session = facts.session
            retros += [retro for retro in progress.fold.add(facts) if retro.created_at > progress.last_retro_at]
            progress.mistakes = dict([*(progress.mistakes | facts.mistakes).items()][-_MOST_MISTAKES:])
        if not reading.has_more:
            progress.last_retro_at = retros[-1].created_at if retros else progress.last_retro_at
            paths.replace_file(saved, msgspec.msgpack.encode(progress))
            break
    return progress, retros
