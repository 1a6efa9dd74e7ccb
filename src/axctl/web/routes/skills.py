"""Skills, and the user's decisions about them."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request
from pydantic import Field

from axctl.base.errors import NotFoundError
from axctl.skills import judgments as actions
from axctl.skills import taste as queries
from axctl.skills import usage
from axctl.web.rendering import render
from axctl.web.routing import EVERY_ROW, Body, Count, During, Reading, Router, Writing

router = Router("skills")

_PAIRS_DRAWN = 40


class DecideRequest(Body):
    decision: Literal["keep", "review", "archive"]
    reason: str | None = Field(default=None, max_length=2000)


class BulkDecideRequest(DecideRequest):
    skills: list[str] = Field(min_length=1, max_length=1000)


@dataclass(frozen=True)
class Decisions:
    decisions: list[queries.SkillDecision]


@dataclass(frozen=True)
class Cleared:
    skill: str


@dataclass(frozen=True)
class SkillGraph:
    edges: list[usage.Edge]


@router.api("GET", "/skills")
def skills(store: Reading, period: During, limit: Count = EVERY_ROW) -> queries.Taste:
    """As `ax skills taste`, over all time unless a period is given."""
    return queries.taste(store, period, limit=limit)


@router.api("GET", "/skills/{name:path}/detail")
def detail(store: Reading, name: str) -> usage.Stats:
    """As `ax skills stats`."""
    return usage.stats(store, name)


@router.api("GET", "/skills/{name:path}/source")
def source(store: Reading, name: str) -> usage.SkillText:
    """The skill's text as it was last ingested. No file is read."""
    return usage.source(store, name)


@router.api("GET", "/skill-graph")
def skill_graph(store: Reading, min_count: Count = 1) -> SkillGraph:
    return SkillGraph(usage.skill_graph(store, min_count=min_count))


@router.api("GET", "/decisions")
def decisions(store: Reading) -> Decisions:
    return Decisions(queries.decisions(store))


@router.api("POST", "/skills/decide-bulk")
def decide_bulk(store: Writing, body: BulkDecideRequest) -> Decisions:
    """One decision for all of the skills, or, if one is unknown, for none."""
    return Decisions(actions.decide(store, body.skills, body.decision, body.reason))


@router.api("POST", "/skills/{name:path}/decide")
def decide(store: Writing, name: str, body: DecideRequest) -> queries.SkillDecision:
    """Record a decision. It moves no file."""
    return actions.decide(store, [name], body.decision, body.reason)[0]


@router.api("DELETE", "/skills/{name:path}/decide")
def clear_decision(store: Writing, name: str) -> Cleared:
    if not actions.clear_decision(store, name):
        raise NotFoundError(f"There is no decision about {name}")
    return Cleared(name)


@router.page("/skills")
def list_page(request: Request, store: Reading, period: During) -> str:
    return render("skills", request, result=skills(store, period))


@router.page("/skills/graph")
def graph_page(request: Request, store: Reading) -> str:
    edges = sorted(skill_graph(store).edges, key=lambda edge: -edge.count)
    return render("skill_graph", request, edges=edges[:_PAIRS_DRAWN], total_count=len(edges))


@router.page("/skills/{name:path}/detail")
def detail_page(request: Request, store: Reading, name: str) -> str:
    return render("skill", request, skill=detail(store, name), source=source(store, name))


@router.page("/decisions")
def decisions_page(request: Request, store: Reading) -> str:
    return render("decisions", request, decisions=decisions(store).decisions)
