"""What did one piece of work cost: a session, a topic, a commit, a branch or a pull request?"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from axctl.base import search
from axctl.base.errors import AxError, RefusedError
from axctl.base.period import ALL_TIME
from axctl.base.text import counted
from axctl.costs import summary as costs
from axctl.costs.shares import BranchRequest, Shares, pull_request_branches
from axctl.costs.summary import CostRow, Part, Spend
from axctl.sessions.commits.lookup import CommitLink, commit_links
from axctl.sessions.listing import with_subagents
from axctl.sessions.pull_requests import pull_request_links
from axctl.sessions.trunks import trunks_of
from axctl.store import lookup as common
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope
from axctl.store.short_ids import short_ids

_DEAREST = 20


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


def _parts(store: Store, requests: list[BranchRequest], scope: Scope = EVERYTHING) -> list[Part]:
    rows = [request.row for request in requests if request.row is not None]
    return costs.parts(store, scope, session_ids={request.session_id for request in requests}, rows=rows)


def _split_sessions(shares: Shares, own: list[BranchRequest]) -> int:
    """How many of the sessions that these requests are from served other work too."""
    others = set(shares.requests) - set(own)
    return len({request.session_id for request in own} & {request.session_id for request in others})


def _split_note(count: int, at: str) -> str:
    return f"; {counted(count, 'session')} also served other work, so the cost is split at {at}" if count else ""


def for_commit(store: Store, repository_id: str, sha: str, *, limit: int = 50) -> CostsFor:
    links = commit_links(store, repository_id, sha)
    shares = Shares(store, with_subagents(store, [link.session_id for link in links[:limit]]))
    own = shares.of_commit(sha)
    evidence = f"{counted(len(links), 'session')} linked to the commit"
    evidence += _split_note(_split_sessions(shares, own), "each commit")
    if links and not own:
        evidence += "; every request led up to another commit"
    found = _parts(store, own)
    return _report(store, f"commit {sha[:12]}", evidence, found, truncated=len(links) > limit, links=links[:limit])


def _sessions_on(store: Store, scope: Scope, branch: str | None) -> list[str]:
    return store.column(
        f"""SELECT id FROM session WHERE {SESSION_IN_SCOPE}
        AND (branch = :branch OR EXISTS (SELECT 1 FROM usage WHERE session_id = session.id AND branch = :branch))""",
        scope.parameters | {"branch": branch},
    )


def _newest(store: Store, selector: str, evidence: str, found: list[Part], limit: int) -> CostsFor:
    by_day = sorted(found, key=lambda part: part.day or "", reverse=True)
    present = {part.session_id for part in found}
    owners = {part.session_id: part.parent_id if part.parent_id in present else part.session_id for part in by_day}
    newest = list(dict.fromkeys(owners.values()))
    kept = set(newest[:limit])
    found = [part for part in found if owners[part.session_id] in kept]
    return _report(store, selector, evidence, found, truncated=len(newest) > limit)


def for_branch(store: Store, scope: Scope, branch: str, *, limit: int = 50) -> CostsFor:
    shares = Shares(store, with_subagents(store, _sessions_on(store, replace(scope, period=ALL_TIME), branch)))
    own = [request for request in shares.requests if request.branch == branch]
    evidence = "requests made while on the branch" + _split_note(_split_sessions(shares, own), "each change of branch")
    return _newest(store, f"branch {branch}", evidence, _parts(store, own, scope), limit)


def _repository_of(store: Store, number: int, scope: Scope) -> list[str | None]:
    """Every repository numbers its own pull requests, so the current one is preferred, and two are never added up."""
    links = pull_request_links(store, replace(scope, period=ALL_TIME))
    found = {link.repository_id for link in links if link.number == number}
    if not scope.repository_ids and (here := common.repository_at(store, os.getcwd())) in found:
        return [here]
    sql = "SELECT DISTINCT name FROM repository WHERE id IN (SELECT value FROM json_each(?)) ORDER BY 1"
    if len(projects := store.column(sql, (json.dumps(list(found)),))) > 1:
        raise AxError(
            f"Several projects have a pull request {number}: {', '.join(projects)}. Choose one with --project"
        )
    return sorted(found, key=str)


def for_pull_request(store: Store, number: int, scope: Scope = EVERYTHING, *, limit: int = 50) -> CostsFor:
    repository_ids = _repository_of(store, number, scope)
    project = Scope(repository_ids=tuple(filter(None, repository_ids)) or None)
    links = [link for link in pull_request_links(store, project) if link.repository_id in repository_ids]
    trunks = trunks_of(store, next(iter(repository_ids), None))
    branches = pull_request_branches(store, links, trunks)
    linked = [link.session_id for link in links if link.number == number]
    shares = Shares(store, with_subagents(store, linked + _sessions_on(store, project, branches.get(number))))
    own = shares.of_pull_request(number, links, branches, trunks)
    evidence = f"{counted(len(linked), 'session')} that opened or linked it"
    evidence += f", and requests on {branches[number]}" if number in branches else ""
    evidence += _split_note(_split_sessions(shares, own), "each pull request and branch")
    return _newest(store, f"pull request {number}", evidence, _parts(store, own, Scope(scope.period)), limit)
