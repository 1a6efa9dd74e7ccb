"""Where did this come up before?"""

from collections.abc import Sequence
from dataclasses import dataclass

from axctl.base import search
from axctl.base.errors import RefusedError
from axctl.base.steps import NextStep, step
from axctl.insights.recall.sources import SOURCES, Sources
from axctl.store.database import Store
from axctl.store.lookup import one_name
from axctl.store.scope import (
    EVERYTHING,
    Scope,
)

MOST_HITS = 200


@dataclass(frozen=True)
class Hit:
    # turn, command, error or retro.
    kind: str
    session_id: str
    parent_id: str | None
    turn_id: str | None
    turn_seq: int | None
    source: str
    role: str
    project: str | None
    ts: str | None
    snippet: str
    # The name of its session.
    summary: str | None


@dataclass(frozen=True)
class CommitHit:
    sha: str
    project: str | None
    ts: str
    snippet: str


@dataclass(frozen=True)
class SkillHit:
    name: str
    description: str


@dataclass(frozen=True)
class Recall:
    q: str
    # here, project or all.
    scope: str
    hits: list[Hit]
    commits: list[CommitHit]
    skills: list[SkillHit]
    total_count: int
    total_counts: dict[str, int]
    # Matches in the sources that were not asked for.
    other_counts: dict[str, int]
    # Matches in other repositories; counted only when nothing in scope holds every word.
    elsewhere_count: int | None
    offset: int
    truncated: bool
    # False when nothing holds every word, and hits are ranked by those that do occur.
    matched_all_words: bool
    next: list[NextStep]


def _skill_name(store: Store, text: str) -> str:
    return one_name(text, store.column("SELECT DISTINCT name FROM skill_invocation ORDER BY 1"), "skill")


def recall(
    store: Store,
    query: str,
    scope: Scope = EVERYTHING,
    *,
    sources: Sequence[str] = ("turn",),
    is_here: bool = False,
    skill: str | None = None,
    limit: int = 50,
    offset: int = 0,
) -> Recall:
    """`is_here` says that the scope is the current repository. The limit and offset hold for each source."""
    if not sources or set(sources) - set(SOURCES):
        raise RefusedError(f"Unknown sources {','.join(sources)!r}. The sources are: {', '.join(SOURCES)}")
    if not (terms := search.terms(query)):
        raise RefusedError("The query has no word to search for")
    chosen, limit = list(dict.fromkeys(sources)), min(limit, MOST_HITS)
    filters = scope.parameters | {"skill": skill and _skill_name(store, skill)}
    scoped = Sources(store, filters)

    match = exact = search.match_expression(terms)
    counts = {source: scoped.count(source, exact) for source in SOURCES}
    others = {source: counts.pop(source) for source in SOURCES if source not in chosen}
    elsewhere = None
    if not any(counts.values()):
        terms = search.telling_terms(terms)
        match = search.match_expression(terms, need_all=False)
        counts = {source: scoped.count(source, match) for source in chosen}
        if scope.repository_ids:
            everywhere, missed = (
                Sources(store, filters | {"repositories": None}),
                exact if any(counts.values()) else match,
            )
            elsewhere = sum(everywhere.count(source, missed) for source in chosen)

    hits, commits, skills = [], [], []
    for source in chosen:
        for row in scoped.best(source, match, limit, offset):
            snippet = search.snippet(row.pop("text"), terms)
            if source == "skill":
                skills.append(SkillHit(**row))
            elif source == "commit":
                commits.append(CommitHit(**row, snippet=snippet))
            else:
                summary = store.value("SELECT label FROM session WHERE id = ?", (row["session_id"],))
                hits.append(Hit(source, **row, snippet=snippet, summary=summary))
    reach, total = "here" if is_here else "project" if scope.repository_ids else "all", sum(counts.values())
    return Recall(
        q=query,
        scope=reach,
        hits=hits,
        commits=commits,
        skills=skills,
        total_count=total,
        total_counts=counts,
        other_counts=others,
        elsewhere_count=elsewhere,
        offset=offset,
        truncated=any(count > offset + limit for count in counts.values()),
        matched_all_words=match is exact or not total,
        next=_next_steps(query, reach, hits, chosen, [source for source, count in others.items() if count]),
    )


def _next_steps(query: str, scope: str, hits: list[Hit], chosen: list[str], left_out: list[str]) -> list[NextStep]:
    steps = []
    for hit in hits[:1]:
        steps.append(step("Open the session", "sessions show", hit.session_id))
        if hit.parent_id:
            steps.append(step("Open its parent", "sessions show", hit.parent_id))
    if left_out:
        reach = None if scope == "here" else "all"
        steps.append(step("Search the other sources", "recall", query, scope=reach, sources=left_out))
    if scope != "all":
        sources = None if chosen == ["turn"] else chosen
        steps.append(step("Search every repository", "recall", query, scope="all", sources=sources))
    return steps
