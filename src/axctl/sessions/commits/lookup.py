"""Which commit is meant, and which sessions made it?"""

from dataclasses import dataclass

from axctl.base import git
from axctl.base.errors import NotFoundError
from axctl.store import lookup as common
from axctl.store.database import Store


@dataclass(frozen=True)
class FoundCommit:
    sha: str
    ts: str
    subject: str
    # None for a root commit.
    parent_ts: str | None


@dataclass(frozen=True)
class CommitLink:
    session_id: str
    evidence: str
    confidence: str
    other_commits: int


def find_commit(store: Store, directory: str, revision: str) -> FoundCommit:
    """Any revision that git knows in the directory, or a stored commit that git has since dropped."""
    sha = git.git(directory, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
    listed = sha and git.log(directory, "-2", "--first-parent", "--format=%H %at %s", f"{sha}^{{commit}}", "--")
    if listed:
        (sha, seconds, subject), *parents = (line.split(" ", 2) for line in listed.split("\n"))
        parent_ts = git.time_of(parents[0][1]) if parents else None
        return FoundCommit(sha, git.time_of(seconds), subject, parent_ts)
    if len(revision) < common.SHORTEST_PREFIX or revision.strip("0123456789abcdef"):
        raise NotFoundError(f"git knows no commit {revision} in {directory}")
    return store.all(
        FoundCommit,
        """SELECT sha, ts, subject, (SELECT ts FROM git_commit WHERE sha = own.parent_sha) AS parent_ts
        FROM git_commit AS own WHERE sha = ?""",
        (common.by_prefix(store, "git_commit", revision, "commit", column="sha"),),
    )[0]


def commit_links(store: Store, repository_id: str, sha: str) -> list[CommitLink]:
    return store.all(
        CommitLink,
        """SELECT session_id, evidence, confidence, (SELECT count(*) FROM produced AS other
            WHERE other.session_id = produced.session_id AND other.sha != produced.sha) AS other_commits
        FROM produced JOIN session ON session.id = session_id
        WHERE produced.repository_id = ? AND sha = ? ORDER BY started_at DESC, session_id""",
        (repository_id, sha),
    )
