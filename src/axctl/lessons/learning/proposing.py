"""`ax lessons add`: an agent or a model proposes a lesson, and ax verifies its quotes and its check."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from axctl.base.errors import AxError, RefusedError
from axctl.base.signatures import masked
from axctl.base.steps import NextStep, step
from axctl.base.text import one_line
from axctl.checks.language import parse
from axctl.lessons import adding, arrival, moments
from axctl.lessons.arrival import Obstacle
from axctl.lessons.learning import quotes
from axctl.lessons.model import Candidate, Evidence, Json, Lesson, Status, home_of
from axctl.lessons.moments import MomentReplay
from axctl.lessons.policy import Policy
from axctl.lessons.replay import Replay, replay
from axctl.store import lookup
from axctl.store.database import Store
from axctl.store.scope import of_repository

LARGEST_INPUT = 2**20
_MOST_QUOTES = 200
_PRINTS = """
    SELECT 1 FROM tool_call JOIN session ON session.id = session_id
    WHERE is_failure AND repository_id = ifnull(?, repository_id) AND instr(output, ?) LIMIT 1"""


class Citation(msgspec.Struct):
    session_id: str
    quote: str


class Proposed(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    evidence: list[Citation]
    kind: Literal["wish", "cause"] = "wish"
    scope: Literal["repository", "global"] = "repository"
    author: Literal["agent", "model"] = "agent"
    check: Any = None
    # What the failure prints. A hook then gives the lesson when a call prints it.
    trigger: str | None = None


@dataclass(frozen=True)
class Dropped:
    session_id: str
    quote: str
    reason: str


@dataclass(frozen=True)
class Added:
    id: str
    status: Status
    text: str
    scope: str
    sessions: int
    # It is a lesson that was there before.
    is_joined: bool
    warning: str | None
    check: Json | None
    replay: Replay | None
    dropped: list[Dropped]
    next: list[NextStep]
    # The instruction file that it went into.
    written_in: str | None = None
    # Why sessions would not get it, although its status is `told`.
    obstacles: list[Obstacle] = field(default_factory=list)
    moment: Json | None = None
    reminders: MomentReplay | None = None
    # The user's rules that have no room in the start block.
    crowded_out: list[str] = field(default_factory=list)
    # What else it brought about.
    notes: list[str] = field(default_factory=list)


def read(content: bytes) -> Proposed:
    if len(content) > LARGEST_INPUT:
        raise RefusedError("The lesson is larger than 1 MB")
    try:
        return msgspec.convert(json.loads(content), Proposed)
    except msgspec.ValidationError as error:
        shape = '{"text": ..., "evidence": [{"session_id": ..., "quote": ...}], "check": null}'
        raise RefusedError(f"The lesson does not have the form {shape}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"The lesson is not valid JSON: {error}") from error


def add(store: Store, proposed: Proposed) -> Added:
    """It belongs to the repository of its evidence, and is suggested until the user accepts it."""
    if not 0 < len(proposed.evidence) <= _MOST_QUOTES:
        raise RefusedError(f"`evidence` must hold from 1 to {_MOST_QUOTES} quotes")
    found = [_verified(store, citation, proposed.kind) for citation in proposed.evidence]
    dropped = [one for one in found if isinstance(one, Dropped)]
    if not (evidence := {one.id: one for one in found if isinstance(one, Evidence)}):
        raise RefusedError("\n  ".join(["No quote holds, so nothing was added.", *map(described, dropped[:5])]))
    repository_id = Counter(one.repository_id for one in evidence.values()).most_common(1)[0][0] or None
    candidate = Candidate(
        text=proposed.text,
        kind=proposed.kind,
        author=proposed.author,
        scope=proposed.scope if repository_id else "global",
        repository_id=repository_id,
        evidence=sorted(evidence.values(), key=lambda one: one.ts),
        check=None if proposed.check is None else parse(proposed.check),
    )
    if error := (proposed.trigger or "").strip():
        if not store.value(_PRINTS, (home_of(candidate), error)):
            raise RefusedError(f"The trigger matches nothing: no failed call printed {one_line(error, 100)!r}")
        candidate = with_trigger(candidate, error)
    return added(store, candidate, adding.twin(store, candidate), adding.add(store, candidate), dropped)


def with_trigger(candidate: Candidate, error: str) -> Candidate:
    line = one_line(max(error.split("\n"), key=len), quotes.LONGEST_QUOTE)
    return msgspec.structs.replace(candidate, error=line, trigger={"error": masked(line)})


def described(one: Dropped) -> str:
    return f'"{one.quote}": {one.reason}'


def _verified(store: Store, citation: Citation, kind: str) -> Evidence | Dropped:
    def dropped(reason: str) -> Dropped:
        return Dropped(citation.session_id, one_line(citation.quote, 100), reason)

    try:
        session_id = lookup.session_id(store, citation.session_id.encode(errors="replace").decode())
    except AxError as error:
        return dropped(f"{error}. A new session needs `ax ingest` first.")
    if said := quotes.said(store, session_id, citation.quote):
        return said
    if not (seen := quotes.seen(store, session_id, citation.quote)):
        return dropped("the session does not hold these words, or they are too few to tell")
    return seen if kind == "cause" else dropped('no person typed this; it can support only a `"kind": "cause"`')


def added(store: Store, candidate: Candidate, twin: Lesson | None, lesson: Lesson, dropped: list[Dropped]) -> Added:
    """`twin` is the lesson that said the same before the candidate was stored."""
    replayed = replay(store, candidate.check, of_repository(home_of(candidate))) if candidate.check else None
    standing = (policy := Policy(store)).standing(lesson, place := home_of(candidate))
    return Added(
        lesson.id,
        standing.status,
        standing.text,
        lesson.scope,
        lesson.sessions,
        twin is not None,
        lesson.warning,
        standing.check,
        replayed,
        dropped,
        _next(lesson, standing.status, can_enforce=bool(standing.check) and not standing.is_enforced),
        obstacles=arrival.obstacles(store, policy, lesson, place, is_in_a_file=bool(standing.written)),
        moment=standing.moment,
        reminders=moments.replay(store, lesson, standing.moment) if standing.moment else None,
        crowded_out=arrival.crowded_out(store, policy, place),
    )


def _next(lesson: Lesson, status: Status, *, can_enforce: bool) -> list[NextStep]:
    if status == "suggested":
        return [step("Decide on it", "lessons review")]
    if status != "told":
        return [step("Bring it back", "lessons restore", lesson.id)]
    enforce = [step("Deny what breaches it", "lessons enforce", lesson.id)] if can_enforce else []
    return [*enforce, step("Stop telling it", "lessons mute", lesson.id)]
