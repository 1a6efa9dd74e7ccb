"""How is the work organised: which skills, in what order, and with how many subagents?"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby

from axctl.skills.roles import effective_roles
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope, in_scope

_SHOWN = 15
_UNCLASSIFIED = "unclassified"


@dataclass(frozen=True)
class WeekUse:
    # The Monday of the local week.
    week: str
    invocations: int
    # A skill with two roles counts under both.
    roles: dict[str, int]


@dataclass(frozen=True)
class SkillSequence:
    skills: tuple[str, ...]
    sessions: int


@dataclass(frozen=True)
class Delegator:
    session_id: str
    summary: str | None
    started_at: str | None
    subagents: int
    # Those that it started, and whose own transcripts are not on this machine.
    missing: int


@dataclass(frozen=True)
class Workflow:
    weeks: list[WeekUse]
    roles: dict[str, int]
    sequences: list[SkillSequence]
    most_subagents: list[Delegator]


_USES = f"""
    SELECT session_id, name, date(ts, 'localtime', '-6 days', 'weekday 1') FROM skill_invocation
    WHERE {in_scope("skill_invocation")} ORDER BY session_id, turn_seq, id"""
_DELEGATORS = f"""
    SELECT session_id, summary, started_at, max(started, found) AS subagents, max(0, started - found) AS missing FROM (
        SELECT id AS session_id, label AS summary, started_at,
            (SELECT count(*) FROM tool_call WHERE session_id = session.id AND kind = 'spawn' AND status = 'ok')
                AS started,
            (SELECT count(*) FROM session AS child WHERE root_id = session.id AND NOT is_top_level) AS found
        FROM session WHERE is_top_level AND {SESSION_IN_SCOPE})
    WHERE subagents ORDER BY subagents DESC, started_at DESC, session_id LIMIT :limit"""


def _sequences(uses: list[tuple[str, str, str | None]]) -> list[SkillSequence]:
    """Runs of two or three different skills, by the number of sessions that have them."""
    sessions: Counter[tuple[str, ...]] = Counter()
    for _, group in groupby(uses, key=lambda use: use[0]):
        names = [name for name, _ in groupby(use[1] for use in group)]
        sessions.update({tuple(names[at : at + size]) for size in (2, 3) for at in range(len(names) - size + 1)})
    ranked = sorted(sessions.items(), key=lambda one: (-one[1], len(one[0]), one[0]))
    return [SkillSequence(*one) for one in ranked[:_SHOWN]]


def workflow(store: Store, scope: Scope = EVERYTHING) -> Workflow:
    uses, roles = store.rows(_USES, scope.parameters), effective_roles(store)
    by_week = defaultdict(list)
    for _, name, week in uses:
        if week:
            by_week[week].append(name)

    def by_role(names: list[str]) -> dict[str, int]:
        return dict(Counter(role for name in names for role in roles.get(name) or [_UNCLASSIFIED]).most_common())

    return Workflow(
        [WeekUse(week, len(names), by_role(names)) for week, names in sorted(by_week.items(), reverse=True)],
        by_role([name for _, name, _ in uses]),
        _sequences(uses),
        store.all(Delegator, _DELEGATORS, scope.parameters | {"limit": _SHOWN}),
    )
