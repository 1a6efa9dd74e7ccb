"""What happened in one session?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from axctl.base.errors import NotFoundError
from axctl.base.records import Retro
from axctl.base.steps import NextStep, step
from axctl.costs.summary import Spend, session_spend
from axctl.memory.handoff.handoff import where_it_ended
from axctl.retros import table as retros
from axctl.sessions.listing import SessionRow, open_step, resume_steps, session_rows, with_subagents
from axctl.sessions.turns import TurnRow, session_turns
from axctl.store import lookup as common
from axctl.store.database import Store

UNCLASSIFIED = "(unclassified)"
_TURNS_AROUND = 4


@dataclass(frozen=True)
class ToolUse:
    name: str
    calls: int
    failures: int


@dataclass(frozen=True)
class SkillCount:
    name: str
    invocations: int


@dataclass(frozen=True)
class RoleGroup:
    role: str
    weight: float | None
    skills: list[SkillCount]


@dataclass(frozen=True)
class Health:
    user_turns: int
    assistant_turns: int
    tool_errors: int
    corrections: int
    interruptions: int
    peak_context: int | None
    context_pressure: str
    cache_read_ratio: float | None


@dataclass(frozen=True)
class LaterFix:
    sha: str
    subject: str


@dataclass(frozen=True)
class SessionCommit:
    sha: str
    ts: str | None
    subject: str
    evidence: str
    confidence: str
    # False when only the transcript knows of the commit, as when its repository is not on this machine.
    in_history: bool
    later_fixes: list[LaterFix]


@dataclass(frozen=True)
class CompactionRow:
    ts: str | None
    turn_seq: int
    trigger: str
    tokens_before: int | None


@dataclass(frozen=True)
class SessionDetail:
    session: SessionRow
    # Where it ended: the last words on each side, what was left open, and the state of its checks and commits.
    ending: list[str]
    cost: Spend | None
    cost_with_subagents: Spend | None
    health: Health
    skills: list[SkillCount]
    skills_by_role: list[RoleGroup] | None
    tools: list[ToolUse]
    files_edited: list[str]
    commits: list[SessionCommit]
    compactions: list[CompactionRow]
    retro: Retro | None
    subagents: list[SessionRow]
    # The subagents that were asked to be opened.
    expanded: list["SessionDetail"]
    turns: list[TurnRow] | None
    next: list[NextStep]


_TOOLS = """
    SELECT name, count(*) AS calls, count(*) FILTER (WHERE is_failure) AS failures
    FROM tool_call WHERE session_id = ? GROUP BY name ORDER BY calls DESC, name"""
_FILES = "SELECT DISTINCT coalesce(file, path) FROM file_use WHERE session_id = ? AND relation = 'edited' ORDER BY 1"
_SKILLS = """
    SELECT name, count(*) AS invocations FROM skill_invocation WHERE session_id = ?
    GROUP BY name ORDER BY invocations DESC, name"""
_COMPACTIONS = "SELECT ts, turn_seq, trigger, tokens_before FROM compaction WHERE session_id = ? ORDER BY turn_seq"
_HEALTH = """
    SELECT own.user_turns, own.assistant_turns, own.tool_errors, corrections, own.interruptions, peak_context,
        ifnull(context_pressure, 'unknown') AS context_pressure, cache_read_ratio
    FROM session AS own LEFT JOIN session_health ON session_id = id WHERE id = ?"""
_COMMITS = """
    WITH linked AS (
        SELECT sha, ts, subject, evidence, confidence FROM produced JOIN git_commit USING (repository_id, sha)
        WHERE session_id = ?1 AND confidence != 'low')
    SELECT *, 1 FROM linked
    UNION ALL SELECT sha, max(ts), subject, 'command', 'high', 0 FROM reported_commit AS own
    WHERE session_id = ?1 AND subject NOT NULL AND NOT EXISTS (
        SELECT 1 FROM linked WHERE subject = own.subject OR ts = authored_at OR sha GLOB own.sha || '*')
    GROUP BY subject
    ORDER BY 2, 1"""
_FIXES = """
    SELECT sha, subject FROM fix_chain JOIN git_commit USING (repository_id)
    WHERE feature_sha = ? AND sha = fix_sha ORDER BY git_commit.ts"""


def session_commits(store: Store, session_id: str) -> list[SessionCommit]:
    return [
        SessionCommit(sha, ts, subject, evidence, confidence, bool(is_known), store.all(LaterFix, _FIXES, (sha,)))
        for sha, ts, subject, evidence, confidence, is_known in store.rows(_COMMITS, (session_id,))
    ]


def _by_role(store: Store, skills: list[SkillCount]) -> list[RoleGroup]:
    from axctl.skills.roles import effective_roles, role_weights

    roles, weights = effective_roles(store), role_weights()
    groups: dict[str, RoleGroup] = {}
    for skill in skills:
        for role in roles.get(skill.name) or [UNCLASSIFIED]:
            weight = None if role == UNCLASSIFIED else weights.get(role, 1.0)
            groups.setdefault(role, RoleGroup(role, weight, [])).skills.append(skill)
    return sorted(groups.values(), key=lambda group: (group.weight is None, -(group.weight or 0), group.role))


def _detail(store: Store, session_id: str, *, with_turns: bool, by_role: bool) -> SessionDetail:
    key = (session_id,)
    [session] = session_rows(store, "session.id = ?", key)
    subagents = session_rows(store, "parent_id = ? AND relation = 'subagent' ORDER BY started_at, session.id", key)
    skills = store.all(SkillCount, _SKILLS, key)
    cost = session_spend(store, key)
    return SessionDetail(
        session=session,
        ending=where_it_ended(store, session_id),
        cost=cost,
        cost_with_subagents=session_spend(store, with_subagents(store, [session_id])) if subagents else cost,
        health=store.all(Health, _HEALTH, key)[0],
        skills=skills,
        skills_by_role=_by_role(store, skills) if by_role else None,
        tools=store.all(ToolUse, _TOOLS, key),
        files_edited=store.column(_FILES, key),
        commits=session_commits(store, session_id),
        compactions=store.all(CompactionRow, _COMPACTIONS, key),
        retro=retros.current(store, session_id),
        subagents=subagents,
        expanded=[],
        turns=session_turns(store, session_id) if with_turns else None,
        next=[],
    )


def show_session(
    store: Store,
    prefix: str,
    *,
    with_turns: bool = False,
    turn: int | None = None,
    expand: Sequence[str] = (),
    expand_all: bool = False,
    by_role: bool = False,
) -> SessionDetail:
    """With `turn`, the conversation is given around that turn only."""
    session_id = common.session_id(store, prefix)
    descendants = with_subagents(store, [session_id])[1:]
    wanted = list(dict.fromkeys(common.session_id(store, child) for child in expand))
    if strangers := [child for child in wanted if child not in descendants]:
        raise NotFoundError(f"{strangers[0]} is not a subagent of {session_id}")
    detail, *expanded = (
        _detail(store, one, with_turns=with_turns, by_role=by_role)
        for one in (session_id, *(descendants if expand_all else wanted))
    )
    if turn is not None:
        near = [one for one in session_turns(store, session_id) if abs(one.seq - turn) <= _TURNS_AROUND]
        detail = replace(detail, turns=near)
    steps = []
    if store.value("SELECT 1 FROM session WHERE id = ?", (parent := detail.session.parent_id,)) and parent:
        steps.append(open_step(parent, "Open its parent"))
    if len(expanded) < len(descendants):
        steps.append(step("Expand its subagents", "sessions show", session_id, all=True))
    if detail.session.relation != "subagent":
        steps.append(step("Hand its work over", "handoff", session_id))
    if not with_turns:
        steps.append(step("Read the conversation", "sessions show", session_id, turns=True))
    return replace(detail, expanded=expanded, next=steps + resume_steps(detail.session))
