"""The tools. Each takes the store first, and its docstring is what the agent reads."""

import os
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from axctl.base.errors import NotFoundError
from axctl.base.period import last_days
from axctl.improve import listing as improve
from axctl.insights.recall.search import recall as search
from axctl.insights.sessions import detail
from axctl.lessons.listing import lessons as find_lessons
from axctl.project import context as project_queries
from axctl.sessions import windows
from axctl.skills import roles as role_queries
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import Scope, chosen_repositories

Count = Annotated[int, Field(ge=1, le=100_000)]
Project = Annotated[str | None, Field(description="A project's name, or a path in it.")]
Directory = Annotated[str | None, Field(description="A directory in the repository; by default, the server's.")]


def _directory(cwd: str | None) -> str:
    path = os.path.abspath(os.path.expanduser(cwd or "."))
    if not os.path.isdir(path):
        raise NotFoundError(f"{path} is not a directory")
    return path


def recall(
    store: Store,
    q: str,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
    sources: Annotated[list[str] | None, Field(description="Of turn (the default), tool, commit, skill.")] = None,
    project: Project = None,
) -> object:
    """Search the text of past sessions, in all projects."""
    return search(
        store, q, Scope(repository_ids=chosen_repositories(store, project)), sources=sources or ["turn"], limit=limit
    )


def sessions_around(store: Store, date: str, days: Count = 3, project: Project = None) -> object:
    """Sessions within some days of a date (YYYY-MM-DD) or an ISO time."""
    return windows.sessions_around(store, date, days=days, repository_ids=chosen_repositories(store, project))


def sessions_here(store: Store, cwd: Directory = None, days: Count = 14) -> object:
    """Recent sessions in a repository."""
    return windows.sessions_here(store, _directory(cwd), last_days(days))


def sessions_near(store: Store, sha: str, cwd: Directory = None) -> object:
    """The sessions behind a commit. Any git revision works."""
    return windows.sessions_near(store, _directory(cwd), sha)


def session_show(
    store: Store, sessionId: str, expand: list[str] | None = None, expandAll: bool = False, byRole: bool = False
) -> object:
    """One session: its cost, skills, tools, files, commits, retro and subagents. `expand` opens subagents by id."""
    return detail.show_session(store, sessionId, expand=expand or (), expand_all=expandAll, by_role=byRole)


def skills_weighted(store: Store, windowDays: Count | None = None, limit: Count = 25) -> object:
    """Skills ranked by their use, weighted by role."""
    return role_queries.weighted(store, period=last_days(windowDays), limit=limit, directory=os.getcwd())


def skills_by_role(store: Store, role: str, limit: Count = 50) -> object:
    """The skills that have a role."""
    return role_queries.by_role(store, role, limit=limit)


def skills_roles(store: Store, skill: str) -> object:
    """The roles of a skill."""
    return role_queries.skill_roles(store, skill, directory=os.getcwd())


def roles(store: Store) -> object:
    """Every role, with its weight and number of skills."""
    return role_queries.roles(store, directory=os.getcwd())


def improve_recommend(
    store: Store,
    limit: Count = 10,
    forms: list[str] | None = None,
    sinceDays: Count | None = None,
    agent: Literal["claude", "codex"] | None = None,
) -> object:
    """The best open proposals for improving the agents' setup. `agent` keeps those with evidence from it."""
    return improve.recommend(store, Scope(last_days(sinceDays)), limit=limit, forms=forms or (), agent=agent)


def improve_show(store: Store, sigOrId: str) -> object:
    """A proposal with its evidence, experiment and verdict, by proposal or experiment id."""
    return improve.show(store, sigOrId)


def improve_list(
    store: Store,
    status: Literal["open", "accepted", "rejected", "superseded", "all"] = "open",
    form: str | None = None,
    limit: Count = 30,
) -> object:
    """Proposals, the most frequent first."""
    return improve.list_proposals(store, status=status, forms=[form] if form else (), limit=limit)


def lessons(store: Store, cwd: Directory = None, error: str | None = None) -> object:
    """What keeps failing in a repository, and what fixed it. Give `error` the text of a failure just seen."""
    return find_lessons(store, repository_id=repository_at(store, _directory(cwd)), error=error, for_agent=True)


def project_context(store: Store, cwd: Directory = None) -> object:
    """What to know before starting in a repository: changes, stack, rules, checks, recurring failures, lessons."""
    return project_queries.project_context(store, _directory(cwd))


ALL: tuple[Callable[..., object], ...] = (
    *(recall, sessions_around, sessions_here, sessions_near, session_show),
    *(skills_weighted, skills_by_role, skills_roles, roles),
    *(improve_recommend, improve_show, improve_list, lessons, project_context),
)
