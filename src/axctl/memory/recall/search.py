"""Where did this come up before?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from axctl.base import search
from axctl.base.errors import RefusedError
from axctl.base.questions import Asked
from axctl.base.steps import NextStep, step
from axctl.memory.recall.answers import MOST_ANSWERS, Answer, answer, named_sessions
from axctl.memory.recall.ranking import Ranked, ranked, rarities
from axctl.memory.recall.sources import SOURCES, Sources
from axctl.store.database import Store
from axctl.store.lookup import one_name
from axctl.store.scope import (
    EVERYTHING,
    Scope,
)

MOST_HITS = 200
_CANDIDATES = 30
# Turns that hold every word are a good guide, so fewer sessions need a closer look.
_CANDIDATES_FOR_KEYWORDS = 6


@dataclass(frozen=True)
class Hit:
    """One match in a session."""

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
    """One match in a commit message."""

    sha: str
    repository_id: str
    project: str | None
    ts: str
    snippet: str


@dataclass(frozen=True)
class SkillHit:
    """One match in a skill's name or description."""

    name: str
    description: str


@dataclass(frozen=True)
class Recall:
    """The sessions that answer, best first, and the single matches."""

    q: str
    # here, project or all.
    scope: str
    sessions: list[Answer]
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


def _answers(store: Store, scoped: Sources, scope: Scope, terms: list[str], need_all: bool, most: int) -> list[Answer]:
    """One for each top-level session with its subagents."""
    telling = search.telling_terms(terms)
    weights = rarities(store, telling)
    # A question may have all of its words in some long paste, and its answer elsewhere.
    if is_keywords := need_all and len(telling) == len(terms):
        candidates = scoped.sessions(search.match_expression(terms))[:_CANDIDATES_FOR_KEYWORDS]
    else:
        candidates = scoped.sessions(search.match_expression(telling, need_all=False))[:_CANDIDATES]
    best: dict[str, Ranked] = {}
    for one in ranked(store, candidates, weights, scope.period, is_keywords=is_keywords) if candidates else ():
        best.setdefault(store.value("SELECT coalesce(root_id, id) FROM session WHERE id = ?", (one.session_id,)), one)
    return [answer(store, one, weights, place) for place, one in enumerate(list(best.values())[:most])]


def recall(
    store: Store,
    q: Annotated[str, Asked("A question, some words, or a session's id.")],
    scope: Scope = EVERYTHING,
    *,
    sources: Annotated[Sequence[str], Asked(f"Any of {', '.join(SOURCES)}.")] = ("turn",),
    skill: Annotated[str | None, Asked("Only sessions that invoked this skill. ? lists them.")] = None,
    limit: Annotated[int, Asked(f"Single matches of each source, up to {MOST_HITS}.")] = 50,
    offset: Annotated[int, Asked("Skip so many of them.", least=0)] = 0,
    is_here: bool = False,
    lists_turns: bool = True,
) -> Recall:
    """`is_here` says that the scope is the current repository. Without `lists_turns`, sessions stand for them."""
    if not sources or set(sources) - set(SOURCES):
        raise RefusedError(f"Unknown sources {','.join(sources)!r}. The sources are: {', '.join(SOURCES)}")
    if not (terms := search.terms(q)):
        raise RefusedError("The query has no word to search for")
    chosen, limit = list(dict.fromkeys(sources)), min(limit, MOST_HITS)
    filters = scope.parameters | {"skill": _skill_name(store, skill) if skill else None}
    # Matches are spread over the whole file, and mapping it saves a read for each.
    store.run("PRAGMA mmap_size = 2000000000")
    scoped = Sources(store, filters)

    named = [answer(store, one, {}, 0) for one in named_sessions(store, terms)]
    all_terms = terms
    match = exact = search.match_expression(terms)
    counts = {source: scoped.count(source, exact, is_shown=source in chosen) for source in SOURCES}
    others = {source: counts.pop(source) for source in SOURCES if source not in chosen}
    elsewhere = None
    if not any(counts.values()):
        terms = search.telling_terms(terms)
        match = search.match_expression(terms, need_all=False)
        counts = {source: scoped.count(source, match, is_shown=True) for source in chosen}
        if scope.repository_ids:
            everywhere, missed = (
                Sources(store, filters | {"repositories": None}),
                exact if any(counts.values()) else match,
            )
            elsewhere = sum(everywhere.count(source, missed) for source in chosen)

    answers = []
    if "turn" in chosen and counts["turn"] and not offset:
        answers = _answers(store, scoped, scope, all_terms, match is exact, min(limit, MOST_ANSWERS))
    sessions = [*named, *(one for one in answers if all(one.session_id != other.session_id for other in named))]

    hits, commits, skills = [], [], []
    for source in (one for one in chosen if one != "turn" or lists_turns or not answers):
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
        q=q,
        scope=reach,
        sessions=sessions,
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
        next=_next_steps(q, reach, [*sessions, *hits], chosen, [source for source, count in others.items() if count]),
    )


def opened_count(store: Store, found: Recall, scope: Scope, source: str) -> tuple[int, bool]:
    """How many matches a search of one source alone gives, and whether they hold every word."""
    if source in found.total_counts:
        return found.total_counts[source], found.matched_all_words
    if count := found.other_counts[source]:
        return count, True
    match = search.match_expression(search.telling_terms(search.terms(found.q)), need_all=False)
    count = Sources(store, scope.parameters | {"skill": None}).count(source, match)
    return count, not count


def _next_steps(
    query: str, scope: str, hits: list[Answer | Hit], chosen: list[str], left_out: list[str]
) -> list[NextStep]:
    steps = []
    for hit in hits[:1]:
        steps.append(step("Open the session", "sessions show", hit.session_id, turn=hit.turn_seq))
        if hit.parent_id:
            steps.append(step("Open its parent", "sessions show", hit.parent_id))
    if left_out:
        reach = None if scope == "here" else "all"
        steps.append(step("Search the other sources", "recall", query, scope=reach, sources=left_out))
    if scope != "all":
        sources = None if chosen == ["turn"] else chosen
        steps.append(step("Search every repository", "recall", query, scope="all", sources=sources))
    return steps
