"""Possible wishes, between the round that finds them and the round that weighs them."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from axctl.lessons.learning import quotes
from axctl.lessons.model import Evidence
from axctl.store.database import Store

_NOTES = f"""{quotes.TURNS}, note_id, quote FROM learn_note_quote JOIN turn USING (session_id)
    JOIN session ON session.id = session_id
    WHERE turn.id = turn_id AND note_id IN (SELECT id FROM learn_note WHERE repository_id = ?) ORDER BY note_id, ts"""


class PendingNote(NamedTuple):
    id: int
    text: str
    is_new: bool
    # Oldest first.
    evidence: list[Evidence]

    @property
    def label(self) -> str:
        return f"n{self.id}"

    @property
    def sessions(self) -> int:
        return len({one.root_id for one in self.evidence})


def of_project(store: Store, repository_id: str) -> list[PendingNote]:
    """Most sessions first, then the latest."""
    sql = "SELECT id, text, is_new FROM learn_note WHERE repository_id = ?"
    heads = {row[0]: row for row in store.rows(sql, (repository_id,))}
    found = []
    for note_id, rows in groupby(store.dicts(_NOTES, (repository_id,)), key=lambda row: row.pop("note_id")):
        _, text, is_new = heads[note_id]
        found.append(PendingNote(note_id, text, bool(is_new), [Evidence(**row) for row in rows]))
    return sorted(found, key=lambda note: (-note.sessions, -note.id))


def start(store: Store, repository_id: str, text: str) -> int:
    sql = "INSERT INTO learn_note (repository_id, text) VALUES (?, ?) RETURNING id"
    note_id: int = store.value(sql, (repository_id, text))
    return note_id


def support(store: Store, note_id: int, evidence: Iterable[Evidence]) -> None:
    rows = [(note_id, one.session_id, one.id, one.quote) for one in evidence]
    store.run_many("INSERT OR IGNORE INTO learn_note_quote VALUES (?, ?, ?, ?)", rows)
    store.run("UPDATE learn_note SET is_new = 1 WHERE id = ?", (note_id,))


def mark_weighed(store: Store, note_ids: Iterable[int]) -> None:
    store.run_many("UPDATE learn_note SET is_new = 0 WHERE id = ?", [(one,) for one in note_ids])


def remove(store: Store, note_ids: Iterable[int]) -> None:
    store.run_many("DELETE FROM learn_note_quote WHERE note_id = ?", [(one,) for one in note_ids])
