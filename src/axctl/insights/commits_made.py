"""The one definition of the commits that sessions made."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from axctl.insights.sessions.detail import SessionCommit, session_commits
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope

_SQUASHED = re.compile(r" \(#\d+\)$")
_OWNER = """
    SELECT coalesce((SELECT repository_id FROM produced WHERE session_id = ?1 AND sha = ?2), repository_id)
    FROM session WHERE id = ?1"""


class Made(NamedTuple):
    session_id: str
    # The commit's, which need not be the session's.
    repository_id: str | None
    commit: SessionCommit


def commits_made(store: Store, session_ids: Iterable[str], scope: Scope = EVERYTHING) -> list[Made]:
    """Those in the scope's period and repositories. An amend or a rebase keeps the subject, and is not another commit.

    A squash counts only when ax saw none of the commits that went into it.
    """
    linked = [(session_id, commit) for session_id in session_ids for commit in session_commits(store, session_id)]
    committers = {session_id for session_id, commit in linked if not _is_squash(commit)}
    counted_already = {commit.sha for session_id, commit in linked if _is_squash(commit) and session_id in committers}
    made = (Made(id, store.value(_OWNER, (id, commit.sha)), commit) for id, commit in linked)
    found = {
        (one.repository_id, _SQUASHED.sub("", one.commit.subject)): one
        for one in made
        if one.commit.sha not in counted_already
    }
    return [
        one for one in found.values() if scope.period.holds(one.commit.ts) and scope.has_repository(one.repository_id)
    ]


def _is_squash(commit: SessionCommit) -> bool:
    return commit.evidence != "command" and bool(_SQUASHED.search(commit.subject))
