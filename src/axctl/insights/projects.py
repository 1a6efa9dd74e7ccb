"""The repositories that sessions ran in."""

import sys
from collections import defaultdict
from dataclasses import dataclass, replace

from axctl.costs import summary as costs
from axctl.insights.views import insight
from axctl.insights.views.view import Row
from axctl.lessons.listing import LessonView, lessons
from axctl.memory.failures.listing import Failure, worst
from axctl.sessions.listing import SessionRow, list_sessions
from axctl.store.database import Store
from axctl.store.lookup import by_prefix
from axctl.store.scope import of_repository

_SHOWN = 10
_LESSONS_SHOWN = 5
_DEEPEST_PLACE = 12


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    remote_url: str | None
    root_path: str | None
    # Without subagents; the calls include theirs.
    sessions: int
    tool_calls: int
    tool_errors: int
    last_seen: str | None
    # The name, with as much of its place as tells it from others of that name.
    label: str = ""


@dataclass(frozen=True)
class Projects:
    projects: list[Project]


@dataclass(frozen=True)
class ProjectSkill:
    name: str
    invocations: int


@dataclass(frozen=True)
class ProjectDetail:
    project: Project
    cost: costs.CostSummary
    sessions: list[SessionRow]
    lessons: list[LessonView]
    skills: list[ProjectSkill]
    failures: list[Row]
    named_failures: list[Failure]


_PROJECTS = """
    SELECT repository.id, name, repository.remote_url, root_path,
        count(*) FILTER (WHERE is_top_level) AS sessions, sum(tool_calls) AS tool_calls,
        sum(tool_errors) AS tool_errors, max(ended_at) AS last_seen
    FROM repository JOIN session ON repository_id = repository.id
    GROUP BY 1 ORDER BY last_seen DESC, 1"""
_OWN_HITS = """
    SELECT lesson_id, count(DISTINCT root_id) AS sessions, count(*) AS occurrences, sum(cost_usd) AS cost_usd,
        sum(coalesce((SELECT calls FROM mistake WHERE id = mistake_id AND session_id = hit.session_id), 1))
            AS cost_calls, NULL AS cost_seconds, min(ts) AS first_seen, max(ts) AS last_seen
    FROM lesson_hit AS hit WHERE repository_id = ? GROUP BY 1"""
_SKILLS = """
    SELECT name, count(*) AS invocations FROM skill_invocation
    WHERE session_id IN (SELECT id FROM session WHERE repository_id = ?) GROUP BY 1 ORDER BY 2 DESC, 1"""


def _place(project: Project, depth: int) -> str:
    parts = (project.remote_url or project.root_path or project.id).removesuffix(f"/{project.name}").split("/")
    return "/".join(parts[-depth:])


def _labelled(project: Project, namesakes: list[Project]) -> Project:
    others = [other for other in namesakes if other.id != project.id]
    places = (_place(project, depth) for depth in range(1, _DEEPEST_PLACE))
    telling = (place for depth, place in enumerate(places, 1) if all(_place(one, depth) != place for one in others))
    return replace(project, label=f"{project.name} ({next(telling, project.id)})" if others else project.name)


def projects(store: Store) -> Projects:
    """The most recently used first."""
    found, by_name = store.all(Project, _PROJECTS), defaultdict(list)
    for one in found:
        by_name[one.name].append(one)
    return Projects([_labelled(one, by_name[one.name]) for one in found])


def _own_lessons(store: Store, repository_id: str) -> list[LessonView]:
    """A lesson of the whole machine is here only for what it cost this project."""
    own = {row.pop("lesson_id"): row for row in store.dicts(_OWN_HITS, (repository_id,))}
    found = [
        one if one.scope == "repository" else replace(one, **own[one.id])
        for one in lessons(store, repository_id=repository_id, limit=sys.maxsize).lessons
        if one.scope == "repository" or one.id in own
    ]
    return sorted(found, key=lambda one: -one.sessions)[:_LESSONS_SHOWN]


def project(store: Store, prefix: str) -> ProjectDetail:
    found = by_prefix(store, "session", prefix, "project", column="repository_id")
    scope = of_repository(found)
    return ProjectDetail(
        next(one for one in projects(store).projects if one.id == found),
        costs.cost_summary(store, scope, by="day", limit=100_000),
        list_sessions(store, scope, limit=_SHOWN).sessions,
        _own_lessons(store, found),
        store.all(ProjectSkill, _SKILLS, (found,)),
        insight("tools").rows(store, scope, limit=_SHOWN),
        worst(store, scope, _SHOWN),
    )
