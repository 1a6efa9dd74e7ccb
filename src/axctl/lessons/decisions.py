"""The log of what the user has decided: its kinds of entry, and its rows.

`policy` works out a lesson's standing from it. `improve.decisions` makes decisions and takes them back.
"""

from dataclasses import dataclass
from typing import Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from axctl.base import clock
from axctl.base.records import content_id
from axctl.lessons.model import Artifact, Json
from axctl.store.database import Store

EVERYWHERE = ""
REJECTED = "rejected by the user"
VERDICTS = ("adopted", "ignored", "regressed", "partial", "no_longer_needed")
VERDICTS_FOR = ("adopted", "partial")
# After one of these the change has no reason to stay.
VERDICTS_AGAINST = ("ignored", "regressed", "no_longer_needed")
VERDICTS_THAT_MUTE = ("regressed", "no_longer_needed")


class _Entry(Struct, frozen=True, tag_field="verb"):
    @property
    def verb(self) -> str:
        return str(self.__struct_config__.tag)


class Accept(_Entry, tag="accept", frozen=True):
    # Accepting covers these words, and not what mining later makes of them.
    text: str
    is_measured: bool = False


class Mute(_Entry, tag="mute", frozen=True):
    reason: str = REJECTED


class Restore(_Entry, tag="restore", frozen=True):
    # The reason for retiring it, which no longer counts.
    overruled: str | None = None


class Edit(_Entry, tag="edit", frozen=True):
    """What is unset stays as it is. None takes a check or a moment away."""

    text: str | UnsetType = UNSET
    check: Json | UnsetType | None = UNSET
    moment: Json | UnsetType | None = UNSET
    # ax made the check from the text.
    is_drafted: bool = False


class Write(_Entry, tag="write", frozen=True):
    # ax writes the change itself, or a task that asks someone else to.
    mode: Literal["scaffold", "task"]
    marker: str
    # None when the file holds an artifact, and not the sentence.
    text: str | None
    artifact: Artifact


class Erase(_Entry, tag="erase", frozen=True):
    """Out of the file again. It stays accepted, and any verdict stands."""


class Enforce(_Entry, tag="enforce", frozen=True):
    # None to deny the failing form of a mined lesson.
    check: Json | None
    is_trial: bool = False
    text: str | None = None


class StopEnforcing(_Entry, tag="stop-enforcing", frozen=True):
    pass


class Trial(_Entry, tag="trial", frozen=True):
    text: str | None
    # Both arms keep the rule, and only the reminder at its moment is withheld.
    is_reminder: bool = False


class Judge(_Entry, tag="verdict", frozen=True):
    experiment_id: str
    verdict: str
    note: str | None = None
    # What ax suggested at the time.
    suggestion: str | None = None


class Mend(_Entry, tag="mend", frozen=True):
    """A finding of the instruction audit."""

    finding_id: str
    root: str
    description: str


Entry = Accept | Mute | Restore | Edit | Write | Erase | Enforce | StopEnforcing | Trial | Judge | Mend
# What the user calls each, by its verb.
NOUNS = {
    "accept": "acceptance",
    "mute": "rejection",
    "restore": "restore",
    "edit": "edit",
    "write": "writing",
    "erase": "removal from the file",
    "enforce": "enforcement",
    "stop-enforcing": "end of enforcement",
    "trial": "trial",
    "verdict": "verdict",
    "mend": "fix",
}
_DECODER = msgspec.json.Decoder(Entry)


@dataclass(frozen=True)
class Decision:
    id: str
    lesson_id: str
    # The repository in which it holds, or `EVERYWHERE`.
    place: str
    entry: Entry
    made_at: str
    cause_id: str | None = None
    undone_at: str | None = None

    @property
    def is_measured(self) -> bool:
        """Whether an experiment has its id."""
        entry = self.entry
        return isinstance(entry, Write | Enforce | Trial) or (isinstance(entry, Accept) and entry.is_measured)


def load(store: Store) -> list[Decision]:
    """Oldest first, with those that were undone."""
    sql = "SELECT id, lesson_id, repository_id, entry, made_at, cause_id, undone_at FROM decision ORDER BY seq"
    return [Decision(*row[:3], _DECODER.decode(row[3]), *row[4:]) for row in store.rows(sql)]  # type: ignore[call-arg]


def following(log: list[Decision], lesson_id: str, place: str, entry: Entry, cause_id: str | None = None) -> Decision:
    """The next decision after a log, not yet stored."""
    now = clock.now()
    return Decision(f"dec-{content_id(lesson_id, now, len(log))[:10]}", lesson_id, place, entry, now, cause_id)


def save(store: Store, decision: Decision) -> None:
    """Only `undone_at` ever changes."""
    entry = msgspec.json.encode(decision.entry).decode()
    store.run(
        """INSERT INTO decision (id, lesson_id, repository_id, entry, made_at, cause_id, undone_at)
        VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET undone_at = excluded.undone_at""",
        (
            decision.id,
            decision.lesson_id,
            decision.place,
            entry,
            decision.made_at,
            decision.cause_id,
            decision.undone_at,
        ),
    )


def carry(store: Store, lesson_id: str, place: str, entry: Mute | Edit) -> None:
    """An entry that follows from an earlier decision or request, such as a rejection that mining must not undo."""
    save(store, following(load(store), lesson_id, place, entry))
