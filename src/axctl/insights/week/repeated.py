"""What came back in a period, and what did ax do about it?"""

from dataclasses import dataclass
from typing import Literal

from axctl.lessons import table
from axctl.lessons.model import Status
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.store.scope import Scope, in_scope

Sort = Literal["mistake", "wish", "rule"]

# The first time that something happened is not a repeat.
_HITS = f"""
    SELECT lesson_id, cites = 'turn', count(*), count(DISTINCT root_id), session_id, turn_seq, max(ts)
    FROM lesson_hit JOIN lesson ON lesson.id = lesson_id
    WHERE {in_scope("lesson_hit")} AND cites IN ('call', 'turn') AND ts > first_seen GROUP BY 1, 2"""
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
    times: int
    sessions: int
    # The latest.
    session_id: str
    turn_seq: int | None


@dataclass(frozen=True)
class Prevented:
    denied_calls: int
    hints: int
    # Those that were told lessons as they started.
    sessions_briefed: int


def repeated(store: Store, scope: Scope) -> list[Repeated]:
    """The most widespread first, without what the user has muted or what has ended."""
    policy, found = Policy(store), []
    for lesson_id, was_said, *counts, _ in store.rows(_HITS, scope.parameters):
        lesson = table.get(store, lesson_id)
        if lesson and (standing := policy.standing(lesson, None)).status in ("told", "suggested"):
            found.append(
                Repeated("wish" if was_said else "mistake", lesson.id, standing.text, standing.status, *counts)
            )
    return sorted(found, key=lambda one: (-one.sessions, -one.times, one.lesson_id))


def prevented(store: Store, scope: Scope) -> Prevented:
    [(briefed, hints, denied)] = store.rows(_TOLD, scope.parameters)
    return Prevented(denied, hints, briefed)
