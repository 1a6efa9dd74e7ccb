"""Whose request is it? Each has one branch, commit and pull request, so that shares never exceed a session."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from axctl.sessions.pull_requests import PullRequestLink
from axctl.store.database import Store

Work = TypeVar("Work", int, str)

_CHOSEN = "(SELECT value FROM json_each(?))"
_REQUESTS = f"""
    SELECT row, session.id, coalesce(ts, ended_at, ''), coalesce(usage.branch, session.branch)
    FROM session LEFT JOIN usage ON session_id = session.id WHERE session.id IN {_CHOSEN}"""
_BRANCH_AT = """
    SELECT coalesce((SELECT branch FROM turn WHERE session_id = ?1 AND branch NOT NULL AND ts <= ?2 ORDER BY seq DESC),
        branch) FROM session WHERE id = ?1"""
# Git rounds its times down to the second, so the end of the call that made a commit is preferred.
_COMMITS = f"""
    SELECT session_id, coalesce(
        (SELECT min(ended_at) FROM reported_commit AS said WHERE said.session_id = produced.session_id
            AND (made.sha BETWEEN said.sha AND said.sha || 'g' OR said.subject = made.subject) AND ended_at >= made.ts),
        strftime('%Y-%m-%dT%H:%M:%fZ', made.ts, '+1 second')), sha
    FROM produced JOIN git_commit AS made USING (repository_id, sha) WHERE session_id IN {_CHOSEN}"""


class BranchRequest(NamedTuple):
    # None stands for the whole of a session whose harness keeps no counters.
    row: int | None
    session_id: str
    ts: str
    branch: str | None


class _Milestones(Generic[Work]):
    """Work leads up to the next milestone. What follows the last one is its tail."""

    def __init__(self, dated: Iterable[tuple[str, Work]]) -> None:
        self._dated: list[tuple[str, Work]] = sorted(dated)

    def at(self, ts: str) -> Work:
        return self._dated[min(bisect_left(self._dated, (ts,)), len(self._dated) - 1)][1]

    def is_past(self, ts: str) -> bool:
        return ts > self._dated[-1][0]


def _milestones(marks: Iterable[tuple[str, str, Work]]) -> dict[str, _Milestones[Work]]:
    dated = defaultdict(list)
    for key, ts, work in marks:
        dated[key].append((ts, work))
    return {key: _Milestones(found) for key, found in dated.items()}


class Shares:
    """The requests of some sessions, which must include their subagents."""

    def __init__(self, store: Store, session_ids: Sequence[str]) -> None:
        self._store, self._chosen = store, (json.dumps(session_ids),)
        sql = f"SELECT id, parent_id FROM session WHERE relation = 'subagent' AND id IN {_CHOSEN}"
        self._parents: dict[str, str | None] = dict(store.rows(sql, self._chosen))
        self.requests = [self._on_a_branch(BranchRequest(*row)) for row in store.rows(_REQUESTS, self._chosen)]

    def _line(self, session_id: str | None) -> Iterator[str]:
        """A session, then those that it is a subagent of."""
        seen = set()
        while session_id and session_id not in seen:
            yield session_id
            seen.add(session_id)
            session_id = self._parents.get(session_id)

    def _on_a_branch(self, request: BranchRequest) -> BranchRequest:
        """A subagent that names no branch is on the one that its parent was on."""
        if request.branch or request.session_id not in self._parents:
            return request
        above = (self._store.value(_BRANCH_AT, (one, request.ts)) for one in self._line(request.session_id))
        return request._replace(branch=next(filter(None, above), None))

    def _own(self, request: BranchRequest, by_session: dict[str, _Milestones[Work]]) -> _Milestones[Work] | None:
        return next((by_session[one] for one in self._line(request.session_id) if one in by_session), None)

    def of_commit(self, sha: str) -> list[BranchRequest]:
        commits: dict[str, _Milestones[str]] = _milestones(self._store.rows(_COMMITS, self._chosen))
        return [one for one in self.requests if (own := self._own(one, commits)) and own.at(one.ts) == sha]

    def of_pull_request(
        self, number: int, links: Sequence[PullRequestLink], branches: dict[int, str], trunks: set[str | None]
    ) -> list[BranchRequest]:
        """A request on a pull request's branch is that one's. Any other leads up to its session's next."""
        opened = {link.number: link.ts or "" for link in reversed(links)}
        by_branch = _milestones((branch, opened[one], one) for one, branch in branches.items())
        by_session = _milestones((link.session_id, link.ts or "", link.number) for link in links)

        def owner(request: BranchRequest) -> int | None:
            if request.branch in by_branch:
                return by_branch[request.branch].at(request.ts)
            own = self._own(request, by_session)
            has_moved_on = own and own.is_past(request.ts) and request.branch not in trunks
            return own.at(request.ts) if own and not has_moved_on else None

        return [request for request in self.requests if owner(request) == number]


def pull_request_branches(store: Store, links: Sequence[PullRequestLink], trunks: set[str | None]) -> dict[int, str]:
    """Each one's branch, by the session that opened it, or else by the first that linked it."""
    first: dict[int, PullRequestLink] = {}
    for link in sorted(links, key=lambda link: not link.is_opened):
        first.setdefault(link.number, link)
    found = {number: link.head or store.value(_BRANCH_AT, (link.session_id, link.ts)) for number, link in first.items()}
    return {number: branch for number, branch in found.items() if branch not in trunks}
