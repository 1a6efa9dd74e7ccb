"""The Stop hook's view of a transcript. It reads only what the file has gained since the last call."""

import os
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import Struct

from axctl.base import clock, paths
from axctl.base.records import Mistake, Retro, Session, text_id
from axctl.base.redaction import storable
from axctl.briefing import journal
from axctl.feedback.lasting import typed_wish
from axctl.harnesses import session_unit, source
from axctl.harnesses.reading.source import Cursor
from axctl.ingest.fold import Fold
from axctl.ingest.fold_version import FOLD_VERSION
from axctl.memory.handoff import card_writing, story
from axctl.memory.handoff.cards import Card
from axctl.memory.handoff.story import Story
from axctl.retros.vetting import Vetting

_MOST_MISTAKES = 200
_LONGEST_VETTED = 4 * 2**20


class Progress(Struct):
    version: tuple[int, ...]
    cursor: Cursor | None = None
    session: Session | None = None
    fold: Fold = msgspec.field(default_factory=Fold)
    # The latest, by id.
    mistakes: dict[str, Mistake] = {}
    # Some sources are read whole every time, and give their old retros again.
    last_retro_at: str = ""
    story: Story = msgspec.field(default_factory=Story)
    # How long the transcript was when it was read.
    size: int = 0
    # The id of the person's last turn, and a sentence of it that says that it should last.
    wish: tuple[str, str] | None = None


def advance(harness: str, session_id: str, path: str, *, saves: bool = True) -> tuple[Progress, list[Retro]]:
    """The session so far, and the retros that its new replies hold."""
    saved = os.path.join(paths.data_directory("progress"), journal.file_name(session_id))
    progress = Progress((source(harness).version, FOLD_VERSION, story.VERSION))
    with suppress(OSError, msgspec.DecodeError), open(saved, "rb") as file:
        stored = msgspec.msgpack.decode(file.read(), type=Progress)
        progress = stored if stored.version == progress.version else progress
    retros: list[Retro] = []
    while unit := session_unit(harness, session_id, path):
        reading = source(harness).read(unit, progress.cursor)
        progress.cursor, progress.size = reading.cursor, unit.size
        if not reading.resumed:
            progress.fold, progress.mistakes, progress.story = Fold(), {}, Story()
        for facts in reading.sessions[:1]:
            progress.session = facts.session
            retros += [
                retro for retro in progress.fold.add(facts, clock.now()) if retro.created_at > progress.last_retro_at
            ]
            progress.mistakes = dict([*(progress.mistakes | facts.mistakes).items()][-_MOST_MISTAKES:])
            for turn in [turn for turn in facts.turns.values() if turn.kind == "human"][-1:]:
                progress.wish = (turn.id, found[0]) if (found := typed_wish(turn.text)) else None
            progress.story.add(facts)
            progress.story.drop_findings()
        if not reading.has_more:
            progress.last_retro_at = retros[-1].created_at if retros else progress.last_retro_at
            if saves:
                paths.replace_file(saved, msgspec.msgpack.encode(progress))
            break
    return progress, retros


def write_cards(progress: Progress, directory: str, last_words: str = "") -> None:
    """`last_words` are those that the agent stopped with, which its transcript may not have yet."""
    if not progress.session:
        return
    session = msgspec.structs.replace(progress.session, cwd=progress.session.cwd or directory)
    told = progress.story.ending_with(storable(last_words))
    written = []
    for branch, spans in told.spans_by_branch(session.cwd).items():
        written.append(card_writing.card_of(session, told.within(spans), branch, partial(_vetted, progress, session)))
        written[-1].size, written[-1].active_at = progress.size, written[-1].active_at or clock.now()
        written[-1].started_at = written[-1].started_at or clock.now()
    card_writing.replace_cards(session.id, written)


def whole_card(progress: Progress) -> Card | None:
    """Of the session that is going on, on whichever branches."""
    if not (session := progress.session):
        return None
    return card_writing.card_of(session, progress.story, None, partial(_vetted, progress, session), is_live=True)


def _vetted(progress: Progress, session: Session, notes: list[str]) -> list[str]:
    """It takes the whole transcript, so each note is judged once, and those of a long session are left to ingest."""
    saved = paths.data("progress", f"{journal.file_name(session.id)}.vetted")
    known = paths.read_json(saved)
    if (new := [note for note in notes if text_id(note) not in known]) and progress.size <= _LONGEST_VETTED:
        vetting = Vetting(new)
        has_output = vetting.see_transcript(session.source, session.id, session.path or "")
        passed = vetting.passed() if has_output or not progress.fold.tally.calls else []
        known |= {text_id(note): note in passed for note in new}
        paths.replace_file(saved, msgspec.json.encode(known))
    return [note for note in notes if known.get(text_id(note))]
