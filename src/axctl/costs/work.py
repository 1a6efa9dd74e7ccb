"""What did one piece of work cost: a session, a topic, a commit, a branch or a pull request?"""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from axctl.base import search
from axctl.base.errors import AxError, RefusedError
from axctl.base.text import counted
from axctl.costs import summary as costs
from axctl.costs.summary import CostRow, Part, Spend
from axctl.sessions.commits.lookup import CommitLink, commit_links
from axctl.sessions.listing import with_subagents
from axctl.store import lookup as common
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope, of_repository
from axctl.store.short_ids import short_ids

_DEAREST = 20
_TRUNKS = ("main", "master", "HEAD")
_PULL_URL = re.compile(r"https?://\S{1,200}/pull/(\d{1,12})\b")


@dataclass(frozen=True)
class CostsFor:
    selector: str
    evidence: str
    total: Spend
    rows: list[CostRow]
    # The dearest sessions, with each subagent on its own line.
    sessions: list[CostRow]
    short_ids: dict[str, str]
    # More sessions matched than the limit.
    truncated: bool = False
    links: list[CommitLink] = field(default_factory=list)
    basis: str = costs.BASIS


def _report(
    store: Store,
    selector: str,
    evidence: str,
    found: list[Part],
    *,
    truncated: bool = False,
    links: Sequence[CommitLink] = (),
) -> CostsFor:
    by_model, by_session = costs.grouped(found, "model"), costs.grouped(found, "session")[:_DEAREST]
    short = short_ids(store, [row.key or "" for row in by_session] + [link.session_id for link in links])
    return CostsFor(selector, evidence, costs.spend(found), by_model, by_session, short, truncated, list(links))


def _whole(store: Store, session_ids: list[str]) -> list[Part]:
    return costs.parts(store, session_ids=with_subagents(store, session_ids))


def for_session(store: Store, prefix: str) -> CostsFor:
    session_id = common.session_id(store, prefix)
    return _report(store, f"session {session_id}", "the session and its subagents", _whole(store, [session_id]))


def for_text(
    store: Store,
    queries: list[str],
    scope: Scope = EVERYTHING,
    *,
    limit: int = 50,
) -> CostsFor:
    """Sessions with a turn that holds all the words of any one query; the best matches when there are too many."""
    expressions = [f"({search.match_expression(terms)})" for query in queries if (terms := search.terms(query))]
    if not expressions:
        raise RefusedError("The query has no word to search for")
    matched = store.column(
        f"""SELECT session_id FROM turn_search JOIN turn ON turn.row = turn_search.rowid
        JOIN session ON session.id = session_id
        WHERE turn_search MATCH :match AND {SESSION_IN_SCOPE}
        GROUP BY session_id ORDER BY min(rank), ended_at DESC""",
        {"match": " OR ".join(expressions), **scope.parameters},
    )
    evidence = f"{counted(len(matched), 'session')} with a matching turn, counted whole"
    selector = "text " + " or ".join(f'"{query}"' for query in queries)
    return _report(store, selector, evidence, _whole(store, matched[:limit]), truncated=len(matched) > limit)


def for_commit(store: Store, repository_id: str, sha: str, *, limit: int = 50) -> CostsFor:
    links = commit_links(store, repository_id, sha)
    evidence = f"{counted(len(links), 'session')} linked to the commit, counted whole"
    found = _whole(store, [link.session_id for link in links[:limit]])
    return _report(store, f"commit {sha[:12]}", evidence, found, truncated=len(links) > limit, links=links[:limit])


def _on_branch(store: Store, scope: Scope, branch: str) -> list[Part]:
    """A subagent that names no branch is on its parent's."""
    found = costs.parts(store, scope)
    family = set(with_subagents(store, [part.session_id for part in found if part.branch == branch]))
    return [part for part in found if part.branch == branch or (part.branch is None and part.session_id in family)]


def _newest(store: Store, selector: str, evidence: str, found: list[Part], limit: int) -> CostsFor:
    by_day = sorted(found, key=lambda part: part.day or "", reverse=True)
    present = {part.session_id for part in found}
    owners = {part.session_id: part.parent_id if part.parent_id in present else part.session_id for part in by_day}
    newest = list(dict.fromkeys(owners.values()))
    kept = set(newest[:limit])
    found = [part for part in found if owners[part.session_id] in kept]
    return _report(store, selector, evidence, found, truncated=len(newest) > limit)


def for_branch(store: Store, scope: Scope, branch: str, *, limit: int = 50) -> CostsFor:
    found = _on_branch(store, scope, branch)
    return _newest(store, f"branch {branch}", "requests made while on the branch", found, limit)


def _pull_request_links(store: Store, number: int, scope: Scope) -> list[tuple[str, str | None]]:
    """Each session that opened or linked the pull request, and when."""
    filters = {"number": number, **scope.parameters}
    linked = store.rows(
        f"""SELECT session_id, ts FROM pull_request JOIN session ON session.id = session_id
        WHERE number = :number AND {SESSION_IN_SCOPE}""",
        filters,
    )
    opened = store.rows(
        f"""SELECT session_id, ts, output FROM call_search JOIN tool_call ON tool_call.row = call_search.rowid
        JOIN session ON session.id = session_id
        WHERE call_search MATCH 'command: "gh pr create"' AND {SESSION_IN_SCOPE}""",
        filters,
    )
    return [(id, ts) for id, ts, output in opened if str(number) in _PULL_URL.findall(output)] + linked


def for_pull_request(store: Store, number: int, scope: Scope = EVERYTHING, *, limit: int = 50) -> CostsFor:
    """Every repository numbers its own pull requests, so the current one is preferred, and two are never added up."""
    here = (
        None
        if scope.repository_ids
        else _pull_request_links(store, number, of_repository(common.repository_at(store, os.getcwd()), scope.period))
    )
    links = dict(reversed(here or _pull_request_links(store, number, scope)))
    projects = store.column(
        """SELECT DISTINCT name FROM session JOIN repository ON repository.id = repository_id
        WHERE session.id IN (SELECT value FROM json_each(?)) ORDER BY 1""",
        (json.dumps(list(links)),),
    )
    if len(projects) > 1:
        raise AxError(
            f"Several projects have a pull request {number}: {', '.join(projects)}. Choose one with --project"
        )
    found, branches = _whole(store, list(links)), set()
    for session_id, ts in links.items():
        [(repository_id, trunk, branch)] = store.rows(
            """SELECT repository_id, default_branch, coalesce((SELECT branch FROM turn
                WHERE session_id = ?1 AND branch NOT NULL AND (?2 IS NULL OR ts <= ?2) ORDER BY seq DESC), branch)
            FROM session LEFT JOIN repository ON repository.id = repository_id WHERE session.id = ?1""",
            (session_id, ts),
        )
        if repository_id and branch and branch not in (*_TRUNKS, trunk):
            branches.add((repository_id, branch))
    for repository_id, branch in branches:
        found += _on_branch(store, of_repository(repository_id, scope.period), branch)
    evidence = f"{counted(len(links), 'session')} that opened or linked it"
    evidence += "".join(f", and requests on {branch}" for _, branch in sorted(branches))
    return _newest(store, f"pull request {number}", evidence, list(dict.fromkeys(found)), limit)
