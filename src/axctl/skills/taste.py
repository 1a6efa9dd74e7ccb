"""Which skills there are, and which earned their keep."""

from collections import defaultdict
from dataclasses import dataclass, replace

from axctl.base import clock, search
from axctl.base.errors import AxError, NotFoundError
from axctl.base.period import ALL_TIME, Period
from axctl.skills import scoring as rules
from axctl.store.database import Store
from axctl.store.scope import during

# Invocations, each with the last turn that is within three messages of it.
WITH_REACH = """invocation AS MATERIALIZED (
    SELECT *, coalesce((SELECT seq FROM message_turn m WHERE m.session_id = i.session_id AND m.seq > i.turn_seq
        ORDER BY seq LIMIT 1 OFFSET 2), 1e18) AS reach
    FROM skill_invocation i)"""
# A correction answers the assistant turn before it, which must lie between the invocation and its reach.
_IS_CORRECTED = """EXISTS (SELECT 1 FROM turn c WHERE c.session_id = i.session_id AND c.intent = 'correction'
    AND c.seq > (SELECT min(seq) FROM turn a
        WHERE a.session_id = i.session_id AND a.seq >= i.turn_seq AND a.role = 'assistant')
    AND c.seq < coalesce((SELECT min(seq) FROM turn a
        WHERE a.session_id = i.session_id AND a.seq > i.reach AND a.role = 'assistant'), 1e18))"""
_COUNTS = """count(*) AS total, count(*) FILTER (WHERE ts >= :week) AS uses_7d,
    count(*) FILTER (WHERE ts >= :month) AS uses_30d, count(*) FILTER (WHERE ts >= :quarter) AS uses_90d,
    max(ts) AS last_used, count(*) FILTER (WHERE is_inside) AS invocations,
    count(DISTINCT session_id) FILTER (WHERE is_inside) AS sessions,
    count(*) FILTER (WHERE is_inside AND corrected) AS corrections,
    count(*) FILTER (WHERE is_inside AND NOT corrected AND NOT failed) AS clean,
    count(*) FILTER (WHERE is_inside AND failed) AS failures"""


@dataclass(frozen=True)
class Skill:
    """A skill by name, with its use. The counts from `invocations` on cover the window that was asked for."""

    name: str
    # user, project, plugin, unknown (invoked but not installed) or <harness>-tool.
    scope: str = "unknown"
    # live, parked, orphan or deleted; None when it was never installed.
    status: str | None = None
    source: str | None = None
    path: str | None = None
    description: str = ""
    total: int = 0
    uses_7d: int = 0
    uses_30d: int = 0
    uses_90d: int = 0
    last_used: str | None = None
    invocations: int = 0
    sessions: int = 0
    corrections: int = 0
    clean: int = 0
    # Invocations that never loaded it, as with a name that the harness does not know.
    failures: int = 0

    @property
    def loads(self) -> int:
        return self.invocations - self.failures

    @property
    def is_tool(self) -> bool:
        return self.scope.endswith("-tool")


@dataclass(frozen=True)
class TasteRow(Skill):
    commits: int = 0
    mentions: int = 0
    score: float = 0.0
    # keep, review or archive: what the figures suggest, and what the user decided.
    suggestion: str = "review"
    suggestion_reason: str = ""
    decision: str | None = None


@dataclass(frozen=True)
class Taste:
    days: int | None
    total_count: int
    rows: list[TasteRow]


@dataclass(frozen=True)
class SkillDecision:
    skill: str
    decision: str
    reason: str | None
    decided_at: str


def known_skills(store: Store, period: Period = ALL_TIME, *, include_tools: bool = False) -> dict[str, Skill]:
    """Every skill that is or was installed, or was invoked."""
    # Of rows that share a name, the last wins: one on disk, and the user's own before a project's.
    installed = store.all(
        Skill,
        """SELECT name, scope, iif(deleted_at NOT NULL, 'deleted', status) AS status, source, path, description
        FROM skill ORDER BY skill.status = 'live', skill.status = 'parked', deleted_at IS NULL, scope = 'user', path""",
    )
    found = {skill.name: skill for skill in installed}
    times = period.parameters | {"week": clock.days_ago(7), "month": clock.days_ago(30), "quarter": clock.days_ago(90)}
    inside = f"coalesce({during('i.ts')}, 0) AS is_inside"
    sql = f"""WITH {WITH_REACH},
        judged AS MATERIALIZED (SELECT *, {inside}, {_IS_CORRECTED} AS corrected FROM invocation i)
        SELECT name, {_COUNTS} FROM judged GROUP BY name"""
    for row in store.dicts(sql, times):
        found[row["name"]] = replace(found.get(row["name"]) or Skill(row["name"]), **row)
    if include_tools:
        sql = f"""SELECT name, scope, {_COUNTS} FROM (
            SELECT s.source || ':' || i.name AS name, s.source || '-tool' AS scope, i.ts, session_id, failed,
                0 AS corrected, {inside}
            FROM (SELECT name, ts, session_id, status NOT IN ('ok', 'unknown') AS failed FROM tool_call
                    WHERE kind != 'skill'
                UNION ALL SELECT '/' || name, ts, session_id, failed FROM housekeeping_use) i
            JOIN session s ON s.id = i.session_id) GROUP BY name"""
        found = {tool.name: tool for tool in store.all(Skill, sql, times)} | found
    return found


def skill_names(store: Store) -> list[str]:
    return store.column("SELECT name FROM skill UNION SELECT name FROM skill_invocation")


def skill_name(store: Store, text: str) -> str:
    """The skill that a user means: by its name, or by the bare name of a plugin's skill."""
    names = skill_names(store)
    wanted = text if text in names else text.removeprefix("/")
    matches = [wanted] if wanted in names else [name for name in names if name.partition(":")[2] == wanted != ""]
    if len(matches) > 1:
        raise AxError(f"{text} names more than one skill: {', '.join(matches)}")
    if not matches:
        raise NotFoundError(f"No skill is named {text}. Find it with `ax skills search <words>`.")
    return str(matches[0])


def _commits(store: Store, period: Period) -> dict[str, int]:
    """With no link to the repository's history, as when it is no longer on disk, git's own output stands in."""
    # Git keeps whole seconds.
    sql = f"""WITH linked AS (
            SELECT session_id, sha, ts FROM produced JOIN git_commit USING (repository_id, sha)
            WHERE confidence != 'low'
        ), made AS (
            SELECT * FROM linked UNION ALL SELECT session_id, sha, ts FROM reported_commit
            WHERE subject NOT NULL AND session_id NOT IN (SELECT session_id FROM linked))
        SELECT i.name, count(DISTINCT sha) FROM skill_invocation i JOIN made USING (session_id)
        WHERE NOT i.failed AND {during("i.ts")}
            AND substr(made.ts, 1, 19) >= substr(i.ts, 1, 19) GROUP BY i.name"""
    return dict(store.rows(sql, period.parameters))


def _mentions(store: Store, names: list[str], period: Period) -> dict[str, set[str]]:
    """For each skill, the sessions in which the assistant named it and never invoked it."""
    spellings = dict(store.rows("SELECT bare, name FROM skill_alias")) | {name: name for name in names}
    invoked = set(store.rows("SELECT name, session_id FROM skill_invocation"))
    sql = f"""SELECT session_id, text FROM turn
        WHERE row IN (SELECT rowid FROM turn_search WHERE turn_search MATCH :match)
        AND role = 'assistant' AND {during()} AND instr(text, :spelling)"""
    found: dict[str, set[str]] = defaultdict(set)
    for spelling, name in spellings.items():
        if len(spelling) < rules.SHORTEST_MENTION or '"' in spelling:
            continue
        wanted = {"match": search.match_expression([spelling]), "spelling": spelling}
        for session_id, text in store.rows(sql, period.parameters | wanted):
            if (name, session_id) not in invoked and rules.is_mentioned(spelling, text):
                found[name].add(session_id)
    return found


def is_axs_own(name: str) -> bool:
    """Those are not the user's to prune; `ax uninstall` removes them."""
    return name.rpartition(":")[2].startswith("ax-")


def taste(store: Store, period: Period, *, limit: int | None = 30, include_tools: bool = False) -> Taste:
    """Skills by score, each with a triage suggestion."""
    known = known_skills(store, period, include_tools=include_tools).values()
    skills = [skill for skill in known if skill.invocations or skill.status != "deleted"]
    commits = _commits(store, period)
    mentioned = _mentions(store, [skill.name for skill in skills if not skill.is_tool], period)
    decided = {found.skill: found.decision for found in decisions(store)}
    rows = []
    for skill in skills:
        made, named = commits.get(skill.name, 0), len(mentioned.get(skill.name, ()))
        score = rules.taste_score(skill.loads, skill.corrections, made, named)
        suggestion, reason = rules.suggestion(
            uses_30d=skill.uses_30d, uses=skill.invocations, corrections=skill.corrections, score=score
        )
        if skill.invocations and not skill.loads:
            suggestion, reason = "review", "failed every time it was invoked"
        elif is_axs_own(skill.name):
            suggestion, reason = "keep", "it is part of ax"
        row = TasteRow(**vars(skill), commits=made, mentions=named, score=score)
        rows.append(replace(row, suggestion=suggestion, suggestion_reason=reason, decision=decided.get(skill.name)))
    rows.sort(key=lambda row: (-row.score, -row.uses_30d, -row.total, row.name))
    return Taste(period.days, len(rows), rows[:limit])


def decisions(store: Store) -> list[SkillDecision]:
    """Triage decisions, newest first."""
    return store.all(SkillDecision, "SELECT * FROM skill_decision ORDER BY decided_at DESC, skill")
