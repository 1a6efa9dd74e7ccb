"""The roles that skills play, and the ranking that weighs them."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from axctl.base import config
from axctl.base.period import ALL_TIME, Period
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.skills import scoring as rules
from axctl.skills.taste import Skill, known_skills, skill_name
from axctl.store.database import Store

USES_TO_CLASSIFY = 3
_CLASSIFY = step("write briefs for skills with no role", "skills classify")
_ALL_ROLES = step("list every role", "roles")


@dataclass(frozen=True)
class WeightedRow:
    rank: int
    skill: str
    invocations: int
    sessions: int
    roles: list[str]
    weight: float
    score: float


@dataclass(frozen=True)
class Doctor:
    unclassified_count: int
    threshold: int
    advice: str | None


@dataclass(frozen=True)
class Weighted:
    window: int | None
    rows: list[WeightedRow]
    doctor: Doctor
    next: list[NextStep]


@dataclass(frozen=True)
class RoleHolder:
    skill: str
    invocations: int
    source: str
    confidence: float
    rationale: str | None


@dataclass(frozen=True)
class ByRole:
    role: str
    rows: list[RoleHolder]
    next: list[NextStep]


@dataclass(frozen=True)
class SkillRole:
    role: str
    weight: float
    source: str
    confidence: float
    rationale: str | None
    effective: bool


@dataclass(frozen=True)
class SkillRoles:
    skill: str
    rows: list[SkillRole]
    next: list[NextStep]


@dataclass(frozen=True)
class Role:
    role: str
    weight: float
    skill_count: int
    meaning: str | None


@dataclass(frozen=True)
class Roles:
    rows: list[Role]
    next: list[NextStep]


def role_weights(directory: str | None = None) -> dict[str, float]:
    return rules.role_weights(config.load(directory).roles_weights)


def effective_roles(store: Store) -> dict[str, list[str]]:
    found = defaultdict(list)
    for skill, role in store.rows("SELECT skill, role FROM skill_role WHERE effective ORDER BY skill, role"):
        found[skill].append(role)
    return dict(found)


def unclassified(store: Store) -> list[Skill]:
    """The skills that are used enough to deserve a role and have none, most used first."""
    roles = effective_roles(store)
    skills = (skill for skill in known_skills(store).values() if skill.status != "deleted" and skill.name not in roles)
    return sorted((skill for skill in skills if skill.total >= USES_TO_CLASSIFY), key=lambda s: (-s.total, s.name))


def _stats_step(name: str) -> NextStep:
    return step("see how it is used", "skills stats", name)


def _role_step(role: str) -> NextStep:
    return step("list the skills with this role", "skills by-role", role)


def weighted(
    store: Store,
    *,
    period: Period = ALL_TIME,
    limit: int | None = 25,
    doctor_threshold: int = 5,
    include_tools: bool = False,
    directory: str | None = None,
) -> Weighted:
    weights, roles = role_weights(directory), effective_roles(store)

    def weight(skill: Skill) -> float:
        held = (weights.get(role, rules.DEFAULT_WEIGHT) for role in roles.get(skill.name, ()))
        return max(held, default=rules.DEFAULT_WEIGHT)

    known = known_skills(store, period, include_tools=include_tools).values()
    used = [skill for skill in known if skill.loads and skill.status != "deleted"]
    used.sort(key=lambda skill: (-skill.loads * weight(skill), -skill.invocations, skill.name))
    rows = [
        WeightedRow(rank, s.name, s.invocations, s.sessions, roles.get(s.name, []), weight(s), s.loads * weight(s))
        for rank, s in enumerate(used[:limit], 1)
    ]
    waiting = len(unclassified(store))
    advice = f"No role yet for {counted(waiting, 'skill')} with {USES_TO_CLASSIFY} or more invocations."
    doctor = Doctor(
        waiting, doctor_threshold, f"{advice} Run `ax skills classify`." if waiting >= doctor_threshold else None
    )
    steps = [_stats_step(skill.name) for skill in used if not skill.is_tool][:1]
    steps += [_role_step(row.roles[0]) for row in rows if row.roles][:1]
    return Weighted(period.days, rows, doctor, [*steps, *([_CLASSIFY] if waiting else []), _ALL_ROLES])


def _holders(store: Store) -> list[tuple[str, RoleHolder]]:
    known = known_skills(store)
    sql = "SELECT role, skill, source, confidence, rationale FROM skill_role WHERE effective"
    return [
        (role, RoleHolder(name, known[name].total, *details))
        for role, name, *details in store.rows(sql)
        if name in known and known[name].status != "deleted"
    ]


def by_role(store: Store, role: str, *, limit: int | None = 50) -> ByRole:
    role = rules.role_name(role)
    rows = sorted((row for held, row in _holders(store) if held == role), key=lambda r: (-r.invocations, r.skill))
    return ByRole(role, rows[:limit], [_stats_step(rows[0].skill) if rows else _CLASSIFY, _ALL_ROLES])


def skill_roles(store: Store, skill: str, *, directory: str | None = None) -> SkillRoles:
    name, weights = skill_name(store, skill), role_weights(directory)
    sql = "SELECT role, source, confidence, rationale, effective FROM skill_role WHERE skill = ?"
    rows = [
        SkillRole(role, weights.get(role, rules.DEFAULT_WEIGHT), source, confidence, rationale, bool(effective))
        for role, source, confidence, rationale, effective in store.rows(sql, (name,))
    ]
    rows.sort(key=lambda row: (not row.effective, -row.weight, row.role))
    classify = step("write a brief to decide its role", "skills classify", name)
    return SkillRoles(name, rows, [_role_step(rows[0].role) if rows else classify, _stats_step(name)])


def roles(store: Store, *, directory: str | None = None) -> Roles:
    """Every role, those with no skill included."""
    weights, counts = role_weights(directory), Counter(role for role, _ in _holders(store))
    meanings = {role: meaning for role, (_, meaning) in rules.ROLES.items()}
    rows = [Role(r, weights.get(r, rules.DEFAULT_WEIGHT), counts[r], meanings.get(r)) for r in {*weights, *counts}]
    rows.sort(key=lambda row: (-row.weight, row.role))
    first = _role_step(counts.most_common(1)[0][0]) if counts else _CLASSIFY
    return Roles(rows, [first, step("rank skills by role and use", "skills weighted")])
