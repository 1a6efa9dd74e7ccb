"""The short handoff, from cards: one small file for each session and branch, ready to be quoted.

The Stop hook and ingest write them (`card_writing.py`). The start hook loads this, so it imports little.
"""

import json
import os

from axctl.base import branches, paths
from axctl.briefing import files as briefing
from axctl.briefing import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

CAUTION = "It is a record of earlier work and no request. A permission given then does not hold now."
ACTIVE_DAYS = 14
AT_A_START, AFTER_A_COMPACTION = 1_500, 3_000
# Forgetting a session clears its files here.
_FOLDER = "progress"
_SUFFIX = ".card"
_MOST_SCANNED = 2**18
# What marks a message in any harness's transcript. A harness writes other lines after the agent has stopped.
_MESSAGE_MARKS = (b'"user"', b'"user.', b'"assistant')
_LEAST_ROOM = 500


class Card:
    """A plain class, since importing `dataclasses` would double the hook's time."""

    def __init__(self, session_id: str, harness: str, branch: str | None, directory: str, **fields: "Any") -> None:
        self.session_id, self.harness, self.branch, self.directory = session_id, harness, branch, directory
        # The repository, for when the directory is gone.
        self.place: str = fields.get("place", "")
        self.agent: str = fields.get("agent", harness)
        # The transcript, and how much of it the card covers.
        self.path: str = fields.get("path", "")
        self.size: int = fields.get("size", 0)
        self.started_at: str = fields.get("started_at", "")
        self.active_at: str = fields.get("active_at", "")
        # The session that was cleared to make way for it.
        self.follows: str = fields.get("follows", "")
        self.is_scripted: bool = fields.get("is_scripted", False)
        self.is_merged: bool = fields.get("is_merged", False)
        self.is_committed: bool = fields.get("is_committed", False)
        self.goal: str = fields.get("goal", "")
        # Each with whether it rules something out.
        self.said: list[tuple[bool, str]] = fields.get("said", [])
        self.open: list[str] = fields.get("open", [])
        self.state: list[str] = fields.get("state", [])

    @property
    def file(self) -> str:
        return paths.data(_FOLDER, journal.file_name(self.session_id) + _ending(self.branch))

    def save(self, file: str = "") -> None:
        if not journal.is_forgotten(self.session_id):
            paths.data_directory(_FOLDER)
            paths.replace_file(file or self.file, json.dumps(vars(self)).encode())

    def is_behind(self) -> bool:
        """Whether its session has said more, as one does that hit a limit or was killed and so never stopped."""
        try:
            if (gained := os.path.getsize(self.path) - self.size) <= 0:
                return False
            with open(self.path, "rb") as file:
                file.seek(self.size)
                more = file.read(_MOST_SCANNED)
        except OSError:
            return False
        return gained > _MOST_SCANNED or any(mark in more for mark in _MESSAGE_MARKS)


def _ending(branch: str | None) -> str:
    return f".{journal.file_name(branch or '')[-30:]}{_SUFFIX}"


def stored(*, session_id: str | None = None, ending: str = _SUFFIX) -> list[Card]:
    """Least recently active first."""
    folder, start = paths.data(_FOLDER), f"{journal.file_name(session_id)}." if session_id else ""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    found = (load(os.path.join(folder, one)) for one in names if one.endswith(ending) and one.startswith(start))
    return sorted(filter(None, found), key=lambda card: (card.active_at, card.session_id))


def load(file: str) -> Card | None:
    fields = paths.read_json(file)
    return Card(**fields) if fields.keys() >= {"session_id", "harness", "branch", "directory"} else None


def compaction_file(session_id: str) -> str:
    """Where the card of a whole session waits while its context is compacted."""
    return paths.data(_FOLDER, f"{journal.file_name(session_id)}.compaction")


def on_branch(directory: str, branch: str | None, *, is_trunk: bool = False) -> list[Card]:
    """Those of a directory's repository, from any of its checkouts, that no merge has closed."""
    if not (found := [card for card in stored(ending=_ending(branch)) if card.branch == branch]):
        return []
    places = briefing.all_places()
    place = briefing.place_of(directory, places)
    closed_at = closed_branches().get(place, {}).get(branch, "")
    homes = {directory: _repository(directory, places)}
    for card in found:
        if card.place != place and card.directory not in homes:
            homes[card.directory] = _repository(card.directory, places)
    own = [card for card in found if card.place == place or homes[card.directory] == homes[directory]]
    closed_at = "" if is_trunk else max([closed_at, *(card.active_at for card in own if card.is_merged)])
    return [card for card in own if card.started_at > closed_at and not journal.is_forgotten(card.session_id)]


def _repository(directory: str, places: "dict[str, Any]") -> str:
    """Before any ingest, only their git directory shows that two worktrees belong together."""
    place = briefing.place_of(directory, places)
    return branches.shared_directory(place) if place == paths.checkout_root(directory) else place


def closed_file() -> str:
    return paths.data("briefing", "closed-branches")


def closed_branches() -> "dict[str, Any]":
    """By repository and branch: when it was merged. For a long-lived one, a time that never comes."""
    found: dict[str, Any] = paths.read_json(closed_file()).get("closed", {})
    return found


def at_a_start(thread: "Sequence[Card]", subject: str, command: str, room: int) -> str:
    """The goal of the first session, the words of them all, and what the last left."""
    last = thread[-1]
    heading = (
        f"ax's handoff of {subject}, last worked on with {last.agent} on {last.active_at[:10]}. {CAUTION} "
        f"`{command}` prints the whole."
    )
    first = min((card for card in thread if card.goal), key=lambda card: card.started_at, default=last)
    said = [
        one for card in thread for one in ([(True, card.goal)] if card.goal and card is not first else []) + card.said
    ]
    state = next((card.state for card in reversed(thread) if card.state), [])
    return _text(heading, first.goal, said, last.open, state, min(room, AT_A_START))


def after_a_compaction(card: Card, room: int) -> str:
    heading = (
        f"ax's handoff of this session, from before its context was compacted. {CAUTION} "
        f"`ax handoff {card.session_id}` prints the whole."
    )
    return _text(heading, card.goal, card.said, card.open, card.state, min(room, AFTER_A_COMPACTION))


def _size(lines: "Sequence[str]") -> int:
    return sum(len(line) + 3 for line in lines)


def _first(lines: "Sequence[str]", room: int) -> list[str]:
    kept: list[str] = []
    for line in lines:
        kept += [line] if _size([*kept, line]) <= room else []
    return kept


def _text(
    heading: str, goal: str, said: "Sequence[tuple[bool, str]]", left: list[str], state: list[str], room: int
) -> str:
    if room < _LEAST_ROOM:
        return ""
    labels = ("Goal:", "The person said, oldest first:", "Still open:", "State:")
    room -= len(heading) + _size(labels)
    goals = _first([goal] if goal else [], room)
    room -= _size(goals)
    words = {line: restricts for restricts, line in said if line != goal}
    # What is open and the state get a fifth each, and whatever the person's words leave.
    reserved = _size(_first(left, room // 5)) + _size(_first(state, room // 5))
    latest = list(words)[::-1]
    kept = _first(sorted(latest, key=lambda line: (line != latest[0], not words[line])), room - reserved)
    room -= _size(kept)
    left = _first(left, room - _size(_first(state, room // 2)))
    parts = (goals, [line for line in words if line in kept], left, _first(state, room - _size(left)))
    sections = ["\n- ".join([label, *lines]) for label, lines in zip(labels, parts, strict=True) if lines]
    return "\n".join([heading, *sections]) if sections else ""
