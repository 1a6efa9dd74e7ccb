"""The tools. Each takes the store first, and its docstring is what the agent reads."""

import os
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Literal

from pydantic import Field

from axctl.base.errors import NotFoundError
from axctl.base.period import Period, last_days
from axctl.base.questions import asked, constraints
from axctl.checks.language import GRAMMAR
from axctl.costs import why as spend
from axctl.costs.summary import Grouping, cost_summary
from axctl.harnesses import known_source
from axctl.improve import listing as improve
from axctl.insights.sessions import detail
from axctl.insights.views import INSIGHTS, insight
from axctl.insights.week import digest
from axctl.instructions.audit import audit
from axctl.lessons.listing import lessons as find_lessons
from axctl.lessons.replay import replay_either
from axctl.mcp import results
from axctl.mcp.scopes import Project
from axctl.memory.failures import listing as failure_queries
from axctl.memory.handoff.handoff import MOST_CHARACTERS, chosen_thread, written_plainly
from axctl.memory.recall import search
from axctl.memory.why import tracing
from axctl.project import context as project_queries
from axctl.sessions import windows
from axctl.skills import roles as role_queries
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import Scope, chosen_repositories

Count = Annotated[int, Field(ge=1, le=100_000)]
_WIDEST_CHARACTER = 4
Directory = Annotated[str | None, Field(description="A directory in the repository; by default, the server's.")]


def _directory(cwd: str | None) -> str:
    path = os.path.abspath(os.path.expanduser(cwd or "."))
    if not os.path.isdir(path):
        raise NotFoundError(f"{path} is not a directory")
    return path


def offered(question: Callable[..., object], description: str, **defaults: object) -> Callable[..., object]:
    """A question as a tool, with the parameters that it declares. A `directory` is asked for as `cwd`."""
    own = signature(question).parameters

    def tool(store: Store, cwd: str | None = None, **arguments: object) -> object:
        if "directory" in own:
            arguments["directory"] = _directory(cwd)
        return question(store, **arguments, **({"for_agent": True} if "for_agent" in own else {}))

    parameters = [own["store"]]
    for one, mark in asked(question):
        described = Annotated[one.annotation, Field(**constraints(one, mark))]  # type: ignore[name-defined]
        parameters.append(one.replace(annotation=described, default=defaults.get(one.name, one.default)))
    if "scope" in own:
        parameters.append(own["scope"].replace(kind=Parameter.KEYWORD_ONLY))
    if "directory" in own:
        parameters.append(Parameter("cwd", Parameter.KEYWORD_ONLY, default=None, annotation=Directory))
    tool.__name__, tool.__doc__, vars(tool)["__signature__"] = question.__name__, description, Signature(parameters)
    return tool


recall = offered(
    search.recall,
    "Before you investigate something that may have come up before: past sessions that answer, in all projects.",
    limit=5,
)
why = offered(
    tracing.why,
    "Before you change or remove code whose reason is unclear: the request and reasoning that led to it.",
    limit=5,
)


def sessions_around(store: Store, date: str, days: Count = 3, project: Project = None, limit: Count = 10) -> object:
    """Sessions within some days of a date (YYYY-MM-DD, today or yesterday) or an ISO time."""
    repository_ids = chosen_repositories(store, project)
    return windows.sessions_around(store, date, days=days, repository_ids=repository_ids, limit=limit)


def sessions_here(store: Store, period: Period, cwd: Directory = None, days: Count = 14, limit: Count = 10) -> object:
    """Recent sessions in a repository."""
    return windows.sessions_here(store, _directory(cwd), period or last_days(days), limit=limit)


def sessions_near(store: Store, sha: str, cwd: Directory = None) -> object:
    """The sessions behind a commit. Any git revision works."""
    return windows.sessions_near(store, _directory(cwd), sha)


def session_show(
    store: Store,
    sessionId: str,
    expand: list[str] | None = None,
    expandAll: bool = False,
    byRole: bool = False,
    turn: Annotated[int | None, Field(ge=0, description="Add the conversation around this turn.")] = None,
) -> object:
    """One session: its cost, skills, tools, files, commits, retro and subagents. `expand` opens subagents by id."""
    return detail.show_session(store, sessionId, turn=turn, expand=expand or (), expand_all=expandAll, by_role=byRole)


def skills_weighted(store: Store, period: Period, windowDays: Count | None = None, limit: Count = 10) -> object:
    """Skills ranked by their use, weighted by role."""
    return role_queries.weighted(store, period=period or last_days(windowDays), limit=limit, directory=os.getcwd())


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
    scope: Scope,
    limit: Count = 5,
    forms: list[str] | None = None,
    agent: str | None = None,
) -> object:
    """The best open proposals for improving the agents' setup. `agent` keeps those with evidence from it."""
    return improve.recommend(store, scope, limit=limit, forms=forms or (), agent=known_source(agent), for_agent=True)


def improve_show(store: Store, sigOrId: str) -> object:
    """A proposal with its evidence, experiment and verdict, by proposal or experiment id."""
    return improve.show(store, sigOrId, for_agent=True)


def improve_list(
    store: Store,
    status: Literal["open", "accepted", "rejected", "superseded", "all"] = "open",
    form: str | None = None,
    limit: Count = 5,
) -> object:
    """Proposals, the most frequent first."""
    return improve.list_proposals(store, status=status, forms=[form] if form else (), limit=limit, for_agent=True)


def lessons(store: Store, cwd: Directory = None, error: str | None = None) -> object:
    """What keeps failing in a repository, and what fixed it. Give `error` the text of a failure just seen."""
    return find_lessons(store, repository_id=repository_at(store, _directory(cwd)), error=error, for_agent=True)


def project_context(store: Store, cwd: Directory = None) -> object:
    """What to know before starting in a repository: changes, stack, rules, checks, recurring failures, lessons."""
    return project_queries.project_context(store, _directory(cwd))


def costs(store: Store, scope: Scope, by: Grouping = "model", limit: Count = 10) -> object:
    """Tokens and cost at API list prices, in total and by group."""
    return cost_summary(store, scope, by=by, limit=limit)


def costs_why(store: Store, scope: Scope, session: str | None = None, tokens: bool = False, limit: Count = 3) -> object:
    """Where the spend went, in parts that add up, and what to change. `session` narrows it to one."""
    return spend.costs_why(store, scope, session=session, tokens=tokens, limit=limit)


def week(store: Store, scope: Scope, limit: Count = 3) -> object:
    """The last seven days, or any period, against the one before: work done, spend, and what was repeated."""
    return digest.week(store, scope, limit=limit, for_agent=True)


def lessons_replay(
    store: Store,
    scope: Scope,
    id: Annotated[str | None, Field(description="A lesson that has a check.")] = None,
    check: Annotated[dict[str, object] | None, Field(description=f"A check to try instead. {GRAMMAR}")] = None,
) -> object:
    """How often past sessions broke a rule, with examples."""
    return replay_either(store, id, check, scope)


def instructions(store: Store, cwd: Directory = None) -> object:
    """A repository's instruction files: who loads each, and which lines mislead, are stale or get broken."""
    return audit(store, _directory(cwd))


def insights(
    store: Store,
    scope: Scope,
    view: Annotated[str | None, Field(description="Such as tools or friction. Leave it out to list them.")] = None,
    limit: Count = 10,
) -> object:
    """One of the graph's ready-made views, such as the commands that fail most."""
    if not view:
        return {"views": {name: one.question for name, one in INSIGHTS.items()}}
    chosen = insight(view)
    return {
        "view": view,
        "question": chosen.question,
        "notes": chosen.notes,
        "rows": chosen.rows(store, scope, limit=limit),
    }


def failures(store: Store, text: str | None = None, project: Project = None) -> object:
    """Call before investigating a failure: did earlier sessions meet it, and what mended it?

    `text` is a test's name or an error line. With none, lists what still fails."""
    scope = Scope(repository_ids=chosen_repositories(store, project))
    return failure_queries.failures(store, scope, text, limit=5, for_agent=True)


def handoff(
    store: Store, sessionId: str | None = None, branch: str | None = None, pr: int | None = None, cwd: Directory = None
) -> object:
    """Call when asked to continue earlier work: its goal, what the user ruled out, dead ends and what is open.

    By default, of the current branch."""
    thread = chosen_thread(store, directory := os.path.abspath(os.path.expanduser(cwd or ".")), sessionId, branch, pr)
    found = written_plainly(store, thread, directory, MOST_CHARACTERS)
    # A result that is too long loses its end, which is where the state is.
    is_too_long = len(found.text.encode()) > results.LONGEST_RESULT * 0.8
    return (
        written_plainly(store, thread, directory, results.LONGEST_RESULT // _WIDEST_CHARACTER) if is_too_long else found
    )


ALL: tuple[Callable[..., object], ...] = (
    *(recall, why, failures, handoff, sessions_around, sessions_here, sessions_near, session_show),
    *(skills_weighted, skills_by_role, skills_roles, roles),
    *(improve_recommend, improve_show, improve_list, lessons, project_context),
    *(costs, costs_why, week, instructions, lessons_replay, insights),
)
