"""What was done in a period?"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from axctl.costs import summary as costs
from axctl.costs.summary import Part, Spend
from axctl.insights.commits_made import commits_made
from axctl.sessions.pull_requests import pull_request_links
from axctl.store.database import Store
from axctl.store.scope import SESSION_IN_SCOPE, Scope
from axctl.store.short_ids import short_ids

_SESSIONS = f"""
    SELECT session.id, ifnull(root_id, session.id), is_top_level, coalesce(label, title, description), name, started_at
    FROM session LEFT JOIN repository ON repository.id = repository_id WHERE {SESSION_IN_SCOPE}"""


@dataclass(frozen=True)
class Worked:
    """A session. Its figures are for the period, and include its subagents."""

    id: str
    short_id: str
    title: str | None
    project: str | None
    started_at: str | None
    spend: Spend | None
    commits: int


@dataclass(frozen=True)
class WeekCommit:
    sha: str
    subject: str
    ts: str | None
    project: str | None
    session_id: str


@dataclass(frozen=True)
class PullRequest:
    number: int
    title: str | None
    url: str | None
    ts: str | None
    project: str | None
    session_id: str


@dataclass(frozen=True)
class Done:
    # The dearest first; the others are newest first.
    sessions: list[Worked]
    commits: list[WeekCommit]
    pull_requests: list[PullRequest]


def count_sessions(store: Store, scope: Scope) -> int:
    return int(store.value(f"SELECT count(*) FROM session WHERE {SESSION_IN_SCOPE} AND is_top_level", scope.parameters))


def _commits(store: Store, scope: Scope, session_ids: list[str]) -> list[WeekCommit]:
    names = dict(store.rows("SELECT id, name FROM repository"))
    found = [
        WeekCommit(commit.sha, commit.subject, commit.ts, names.get(repository_id), session_id)
        for session_id, repository_id, commit in commits_made(store, session_ids, scope)
    ]
    return sorted(found, key=lambda commit: commit.ts or "", reverse=True)


def _pull_requests(store: Store, scope: Scope, projects: dict[str, str | None]) -> list[PullRequest]:
    found: dict[tuple[str | None, int], PullRequest] = {}
    for link in sorted(pull_request_links(store, scope), key=lambda link: not link.is_opened):
        if scope.period.holds(link.ts):
            opened = PullRequest(link.number, link.title, link.url, link.ts, projects[link.session_id], link.session_id)
            found.setdefault((link.repository_id, link.number), opened)
    return sorted(found.values(), key=lambda one: one.ts or "", reverse=True)


def done(store: Store, scope: Scope, parts: list[Part]) -> Done:
    rows = store.rows(_SESSIONS, scope.parameters)
    roots, projects = {row[0]: row[1] for row in rows}, {row[0]: row[4] for row in rows}
    commits, spent = _commits(store, scope, list(roots)), defaultdict(list)
    for part in parts:
        spent[roots.get(part.session_id)].append(part)
    made, short = Counter(roots[commit.session_id] for commit in commits), short_ids(store, roots)
    sessions = [
        Worked(id, short[id], title, project, started_at, costs.spend(spent[id]) if spent[id] else None, made[id])
        for id, _, is_top_level, title, project, started_at in rows
        if is_top_level
    ]
    sessions.sort(
        key=lambda one: (one.spend.cost_usd or 0, one.spend.total_tokens or 0) if one.spend else (0, 0), reverse=True
    )
    return Done(sessions, commits, _pull_requests(store, scope, projects))
