"""The one definition of the commits that sessions made."""

import re
from collections.abc import Iterable

from axctl.insights.sessions.detail import SessionCommit, session_commits
from axctl.store.database import Store

_SQUASHED = re.compile(r" \(#\d+\)$")


def commits_made(store: Store, session_ids: Iterable[str]) -> list[tuple[str, SessionCommit]]:
    """Each with its session. An amend or a rebase keeps the subject, and is not another commit.

    A squash counts only when ax saw none of the commits that went into it.
    """
    linked = [(session_id, commit) for session_id in session_ids for commit in session_commits(store, session_id)]
    committers = {session_id for session_id, commit in linked if not _is_squash(commit)}
    counted_already = {commit.sha for session_id, commit in linked if _is_squash(commit) and session_id in committers}
    owners = dict(store.rows("SELECT id, repository_id FROM session")) if linked else {}
    found = {
        (owners[session_id], _SQUASHED.sub("", commit.subject)): (session_id, commit)
        for session_id, commit in linked
        if commit.sha not in counted_already
    }
    return list(found.values())


def _is_squash(commit: SessionCommit) -> bool:
    return commit.evidence != "command" and bool(_SQUASHED.search(commit.subject))
