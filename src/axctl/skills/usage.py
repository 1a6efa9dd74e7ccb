"""How skills are used: when, with what, and to what end."""

from collections import defaultdict
from dataclasses import dataclass

import apsw

from axctl.base import clock, search
from axctl.base.period import last_days
from axctl.skills.roles import effective_roles
from axctl.skills.taste import WITH_REACH, Skill, SkillDecision, decisions, is_axs_own, known_skills, skill_name
from axctl.store.database import Store
from axctl.store.short_ids import short_ids

BODY_PREVIEW = 500
_DAILY_DAYS = 30


@dataclass(frozen=True)
class Edge:
    """Two skills invoked within three turns of each other."""

    first: str
    second: str
    count: int
    sessions: int
    last_seen: str | None


@dataclass(frozen=True)
class Partner:
    partner: str
    count: int
    sessions: int
    last_seen: str | None


@dataclass(frozen=True)
class Pairs:
    skill: str
    rows: list[Partner]


@dataclass(frozen=True)
class Recovery:
    skill: str
    hits: int
    resolved: int


@dataclass(frozen=True)
class Invocation:
    ts: str | None
    skill: str
    project: str | None
    session_id: str
    turn_seq: int
    invoked_by: str
    # The shortest prefix of the session's id that can be pasted back.
    session: str


@dataclass(frozen=True, kw_only=True)
class Stats(Skill):
    body: str
    roles: list[str]
    pairs: list[Partner]
    # The last invocation in each of the five latest sessions.
    recent_sessions: list[Invocation]
    # Invocations in each of the last 30 spans of 24 hours, oldest first.
    daily: list[int]
    decision: SkillDecision | None


@dataclass(frozen=True)
class SkillText:
    skill: str
    path: str | None
    body: str


@dataclass(frozen=True, kw_only=True)
class Match(Skill):
    score: float


@dataclass(frozen=True, kw_only=True)
class UnusedSkill(Skill):
    agents: list[str]


@dataclass(frozen=True)
class Unused:
    days: int
    installed_count: int
    # Unused skills that an agent loads, which are left out of `rows`.
    hidden_count: int
    rows: list[UnusedSkill]


def skill_graph(store: Store, *, min_count: int = 1) -> list[Edge]:
    sql = f"""WITH {WITH_REACH}
        SELECT min(a.name, b.name) AS first, max(a.name, b.name) AS second, count(*) AS count,
            count(DISTINCT a.session_id) AS sessions, max(b.ts) AS last_seen
        FROM invocation a JOIN invocation b ON b.session_id = a.session_id AND b.name != a.name
            AND b.turn_seq <= a.reach AND (b.turn_seq, b.id) > (a.turn_seq, a.id)
        GROUP BY 1, 2 HAVING count(*) >= ? ORDER BY count DESC, last_seen DESC, first, second"""
    return store.all(Edge, sql, (min_count,))


def pairs(store: Store, skill: str, *, limit: int | None = 20) -> Pairs:
    name = skill_name(store, skill)
    edges = [edge for edge in skill_graph(store) if name in (edge.first, edge.second)][:limit]
    return Pairs(
        name, [Partner(e.second if e.first == name else e.first, e.count, e.sessions, e.last_seen) for e in edges]
    )


def recovery(store: Store, *, limit: int = 20) -> list[Recovery]:
    """For each skill, the failed calls that it was the first to follow, and how many of those later succeeded."""
    sql = """WITH invocation AS MATERIALIZED (
            SELECT name, session_id, turn_seq, max(lag(turn_seq, 1, 0) OVER (
                    PARTITION BY session_id ORDER BY turn_seq, ts, id),
                coalesce((SELECT seq FROM message_turn m WHERE m.session_id = i.session_id AND m.seq < i.turn_seq
                    ORDER BY seq DESC LIMIT 1 OFFSET 2), 0)) AS earliest
            FROM skill_invocation i WHERE NOT failed)
        SELECT i.name AS skill, count(*) AS hits, sum(EXISTS (
            SELECT 1 FROM tool_call ok WHERE ok.session_id = f.session_id AND ok.seq > f.seq AND ok.status = 'ok'
                AND ok.name = f.name AND ok.command_norm IS f.command_norm)) AS resolved
        FROM invocation i CROSS JOIN tool_call f ON f.session_id = i.session_id AND f.is_failure
            AND f.turn_seq >= i.earliest AND f.turn_seq < i.turn_seq AND f.kind != 'skill'
            AND f.outcome IS NOT 'search_miss'
        GROUP BY i.name ORDER BY hits DESC, resolved DESC, skill LIMIT ?"""
    return store.all(Recovery, sql, (limit,))


def recent(store: Store, skill: str | None = None, *, limit: int | None = 20) -> list[Invocation]:
    sql = """SELECT i.ts, i.name AS skill, r.name AS project, i.session_id, i.turn_seq, i.invoked_by
        FROM skill_invocation i JOIN session s ON s.id = i.session_id LEFT JOIN repository r ON r.id = s.repository_id
        WHERE ?1 IS NULL OR i.name = ?1 ORDER BY i.ts DESC, i.turn_seq DESC, i.id LIMIT ?2"""
    rows = store.dicts(sql, (None if skill is None else skill_name(store, skill), limit or -1))
    short = short_ids(store, {row["session_id"] for row in rows})
    return [Invocation(**row, session=short[row["session_id"]]) for row in rows]


def daily_counts(invocations: list[Invocation]) -> list[int]:
    counts, now = [0] * _DAILY_DAYS, clock.now()
    for age in (clock.seconds_between(found.ts, now) // 86_400 for found in invocations if found.ts):
        if 0 <= age < _DAILY_DAYS:
            counts[-1 - int(age)] += 1
    return counts


def _body(store: Store, skill: Skill) -> str:
    return store.value("SELECT body FROM skill WHERE name = ? AND path = ?", (skill.name, skill.path)) or ""


def source(store: Store, skill: str) -> SkillText:
    """A skill's text as it was last ingested."""
    found = known_skills(store)[skill_name(store, skill)]
    return SkillText(found.name, found.path, _body(store, found))


def stats(store: Store, skill: str) -> Stats:
    found = known_skills(store)[skill_name(store, skill)]
    invocations = recent(store, found.name, limit=None)
    latest: dict[str, Invocation] = {}
    for invocation in invocations:
        latest.setdefault(invocation.session_id, invocation)
    return Stats(
        **vars(found),
        body=_body(store, found)[:BODY_PREVIEW],
        roles=effective_roles(store).get(found.name, []),
        pairs=pairs(store, found.name, limit=5).rows,
        recent_sessions=list(latest.values())[:5],
        daily=daily_counts(invocations),
        decision=next((decision for decision in decisions(store) if decision.skill == found.name), None),
    )


def search_skills(store: Store, words: str, *, limit: int = 10) -> list[Match]:
    """Skills that match any of the words. A word scores 2 in the name and 1 in the description."""
    skills = [skill for skill in known_skills(store).values() if skill.status != "deleted"]
    scores: dict[int, float] = defaultdict(float)
    with Store(apsw.Connection(":memory:")) as index:
        index.run("CREATE VIRTUAL TABLE t USING fts5 (name, about, tokenize = 'porter unicode61 remove_diacritics 2')")
        texts = ((row, *map(search.indexed_text, (s.name, s.description))) for row, s in enumerate(skills))
        index.run_many("INSERT INTO t (rowid, name, about) VALUES (?, ?, ?)", texts)
        for term in search.terms(words):
            sql, expression = "SELECT rowid FROM t WHERE t MATCH ?", search.match_expression([term])
            # A word that many skills share says little.
            rarity = max(1, len(index.column(sql, (expression,)))) ** -0.5
            for column, weight in (("name", 2), ("about", 1)):
                for row in index.column(sql, (f"{column}: ({expression})",)):
                    scores[row] += weight * rarity
    matches = [Match(**vars(skills[row]), score=round(score, 2)) for row, score in scores.items()]
    return sorted(matches, key=lambda match: (-match.score, -match.uses_30d, -match.total, match.name))[:limit]


def unused(store: Store, *, days: int = 7, include_scoped: bool = False) -> Unused:
    """Installed skills with no invocation in the window: never used first, then longest idle."""
    loaders = defaultdict(list)
    sql = """SELECT DISTINCT coalesce(a.name, value), agent.name FROM agent, json_each(listed)
        LEFT JOIN skill_alias a ON a.bare = value WHERE status = 'live' ORDER BY 2"""
    for name, agent in store.rows(sql):
        loaders[name].append(agent)
    installed = [skill for skill in known_skills(store, last_days(days)).values() if skill.status == "live"]
    installed = [skill for skill in installed if not is_axs_own(skill.name)]
    idle = [UnusedSkill(**vars(skill), agents=loaders[skill.name]) for skill in installed if not skill.invocations]
    rows = sorted((s for s in idle if include_scoped or not s.agents), key=lambda s: (s.last_used or "", s.name))
    return Unused(days, len(installed), len(idle) - len(rows), rows)
