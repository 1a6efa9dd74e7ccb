"""What came back in a period, and what did ax do about it?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from axctl.checks.engine import Check
from axctl.lessons import table
from axctl.lessons.model import Lesson, Status, home_of
from axctl.lessons.occasions import Occasion, occasions
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store
from axctl.store.scope import SESSION_IN_SCOPE, Scope, in_scope

Sort = Literal["mistake", "wish", "rule"]

# What has only happened for the first time is no repeat; once it is one, every time counts.
# A long result is the spend's to report.
_HITS = f"""
    SELECT lesson_id, kind = 'wish' AND cites = 'turn', count(*), count(DISTINCT root_id), session_id, turn_seq, max(ts)
    FROM lesson_hit JOIN lesson ON lesson.id = lesson_id
    WHERE {in_scope("lesson_hit")} AND cites IN ('call', 'turn') AND kind != 'spend'
    GROUP BY 1, 2 HAVING max(ts) > first_seen"""
_PLACES = f"SELECT DISTINCT repository_id FROM session WHERE {SESSION_IN_SCOPE} AND repository_id NOT NULL"
_TOLD = f"""
    SELECT count(DISTINCT session_id) FILTER (WHERE route = 'start'), count(*) FILTER (WHERE route = 'failure'),
        count(*) FILTER (WHERE route = 'guard')
    FROM delivery WHERE {in_scope("delivery")}"""


@dataclass(frozen=True)
class Repeated:
    # A mistake made again, a wish said again, or a rule broken.
    kind: Sort
    lesson_id: str
    text: str
    status: Status
    is_written_down: bool
    # It is enforced or on trial, so there is nothing to do but wait.
    is_in_hand: bool
    can_enforce: bool
    times: int
    sessions: int
    # The latest.
    session_id: str
    turn_seq: int | None


@dataclass(frozen=True)
class Prevented:
    # Calls denied, and stops sent back.
    denials: int
    hints: int
    # Those that were told lessons as they started.
    sessions_briefed: int


def _seen_again(store: Store, scope: Scope, policy: Policy) -> Iterator[tuple[Lesson, Repeated]]:
    for lesson_id, was_said, *counts, _ in store.rows(_HITS, scope.parameters):
        if lesson := table.get(store, lesson_id):
            yield lesson, _repeat("wish" if was_said else "mistake", lesson, policy.standing(lesson), *counts)


def _broken(store: Store, scope: Scope, policy: Policy) -> Iterator[tuple[Lesson, Repeated]]:
    """The checks of the lessons that agents are told, each replayed where it holds."""
    lessons = {lesson.id: lesson for lesson in table.where(store)}
    breaches: dict[str, list[tuple[Occasion, Standing]]] = defaultdict(list)
    for place in store.column(_PLACES, scope.parameters):
        standings = {id: policy.standing(one, place) for id, one in lessons.items() if home_of(one) in (None, place)}
        checks = {id: Check(one.check) for id, one in standings.items() if one.check and one.status == "told"}
        for occasion in occasions(store, checks, replace(scope, repository_ids=(place,))):
            if occasion.is_breach:
                breaches[occasion.key].append((occasion, standings[occasion.key]))
    for id, own in breaches.items():
        last, standing = max(own, key=lambda breach: breach[0].ts or "")
        sessions = len({occasion.root_id for occasion, _ in own})
        yield lessons[id], _repeat("rule", lessons[id], standing, len(own), sessions, last.session_id, last.turn_seq)


def _repeat(kind: Sort, lesson: Lesson, standing: Standing, *counts: Any) -> Repeated:
    is_in_hand = bool(standing.is_enforced or standing.trial)
    uses = bool(standing.written_as), is_in_hand, bool(standing.check) or lesson.can_guard
    return Repeated(kind, lesson.id, standing.text, standing.status, *uses, *counts)


def repeated(store: Store, scope: Scope, *, for_agent: bool = False) -> list[Repeated]:
    """The most widespread first, without what is muted or has ended. An agent gets only what it may be told."""
    policy = Policy(store)
    # Where a lesson has a check, its breaches stand for its mistakes.
    found = {
        (lesson.id, one.kind == "wish"): one
        for lesson, one in (*_seen_again(store, scope, policy), *_broken(store, scope, policy))
        if (policy.may_tell(lesson, None) if for_agent else one.status in ("told", "suggested"))
    }
    return sorted(found.values(), key=lambda one: (-one.sessions, -one.times, one.lesson_id))


def prevented(store: Store, scope: Scope) -> Prevented:
    [(briefed, hints, denied)] = store.rows(_TOLD, scope.parameters)
    return Prevented(denied, hints, briefed)
