"""The user's judgments about skills: triage decisions and roles. They move no file."""

from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.skills import scoring as rules
from axctl.skills.taste import SkillDecision, skill_name
from axctl.store.database import Store

_LONGEST_REASON = 2_000


@dataclass(frozen=True)
class Tagged:
    skill: str
    role: str
    # tagged, removed or unchanged.
    outcome: str


def _reason(text: str | None) -> str | None:
    return storable(text or "", _LONGEST_REASON).strip() or None


def decide(store: Store, skills: Sequence[str], decision: str, reason: str | None = None) -> list[SkillDecision]:
    """Record one decision for all of the skills, or, if one is unknown, for none."""
    if decision not in rules.DECISIONS:
        raise RefusedError(f"A decision is one of {', '.join(rules.DECISIONS)}, not {decision!r}")
    made = [SkillDecision(skill_name(store, skill), decision, _reason(reason), clock.now()) for skill in skills]
    with store.transaction():
        sql = "INSERT OR REPLACE INTO skill_decision VALUES (:skill, :decision, :reason, :decided_at)"
        store.run_many(sql, map(vars, made))
    return made


def clear_decision(store: Store, skill: str) -> bool:
    """Whether there was one. A decision can outlive its skill."""
    sql = "DELETE FROM skill_decision WHERE skill = ?"
    return bool(store.run(sql, (skill,)) or store.run(sql, (skill_name(store, skill),)))


def tag(store: Store, skill: str, role: str, *, confidence: float = 1.0, rationale: str | None = None) -> Tagged:
    role, name = rules.role_name(role), skill_name(store, skill)
    changed = store.run(
        """INSERT INTO role_tag VALUES (?1, 'user', ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET confidence = ?3, rationale = coalesce(?4, rationale)
        WHERE confidence != ?3 OR rationale IS NOT coalesce(?4, rationale)""",
        (name, role, rules.confidence(confidence), _reason(rationale)),
    )
    return Tagged(name, role, "tagged" if changed else "unchanged")


def untag(store: Store, skill: str, role: str) -> Tagged:
    role, name = rules.role_name(role), skill_name(store, skill)
    changed = store.run("DELETE FROM role_tag WHERE skill = ? AND source = 'user' AND role = ?", (name, role))
    return Tagged(name, role, "removed" if changed else "unchanged")


def set_brief_roles(store: Store, name: str, roles: Sequence[str], confidence: float, rationale: str | None) -> None:
    with store.transaction():
        store.run("DELETE FROM role_tag WHERE skill = ? AND source = 'brief'", (name,))
        rows = [(name, role, confidence, _reason(rationale)) for role in dict.fromkeys(roles)]
        store.run_many("INSERT INTO role_tag VALUES (?, 'brief', ?, ?, ?)", rows)
