"""The repositories that sessions ran in."""

from dataclasses import dataclass

from axctl.costs import summary as costs
from axctl.insights.views import insight
from axctl.insights.views.view import Row
from axctl.lessons.listing import Lesson, lessons
from axctl.sessions.listing import SessionRow, list_sessions
from axctl.store.database import Store
from axctl.store.lookup import by_prefix
from axctl.store.scope import of_repository

_SHOWN = 10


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
    lessons: list[Lesson]
    skills: list[ProjectSkill]
    failures: list[Row]


_PROJECTS = """
    SELECT repository.id, name, repository.remote_url, root_path,
        count(*) FILTER (WHERE is_top_level) AS sessions, sum(tool_calls) AS tool_calls,
        sum(tool_errors) AS tool_errors, max(ended_at) AS last_seen
    FROM repository JOIN session ON repository_id = repository.id
    WHERE ?1 IS NULL OR repository.id = ?1 GROUP BY 1 ORDER BY last_seen DESC, 1"""
_SKILLS = """
    SELECT name, count(*) AS invocations FROM skill_invocation
    WHERE session_id IN (SELECT id FROM session WHERE repository_id = ?) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"""


def projects(store: Store) -> Projects:
    """The most recently used first."""
    return Projects(store.all(Project, _PROJECTS, (None,)))


def project(store: Store, prefix: str) -> ProjectDetail:
    found = by_prefix(store, "session", prefix, "project", column="repository_id")
    scope = of_repository(found)
    return ProjectDetail(
        store.all(Project, _PROJECTS, (found,))[0],
        costs.cost_summary(store, scope, by="day", limit=100_000),
        list_sessions(store, scope, limit=_SHOWN).sessions,
        lessons(store, repository_id=found, limit=5).lessons,
        store.all(ProjectSkill, _SKILLS, (found, _SHOWN)),
        insight("tools").rows(store, scope, limit=_SHOWN),
    )
