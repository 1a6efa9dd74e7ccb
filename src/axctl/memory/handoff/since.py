"""What git says has happened on a branch since a thread left it."""

import os
from collections.abc import Collection, Iterator

from axctl.base import branches, clock
from axctl.base.git import git, log, time_of
from axctl.base.text import counted, one_line

_MOST_READ = 200
_MOST_NAMED = 3
# A commit that ends a session may be dated a moment after its last turn.
_SLACK_SECONDS = 5


def since(
    root: str, branch: str | None, ended_at: str, own_commits: Collection[str], own_files: Collection[str]
) -> list[str]:
    """`own_files` are relative to the checkout."""
    here = branches.current(root)
    lines = list(_commits(root, branch or here, ended_at, own_commits)) if ended_at else []
    return [*lines, *(_changes(root, own_files) if branch in (None, here) else ())]


def _commits(root: str, branch: str | None, ended_at: str, own: Collection[str]) -> Iterator[str]:
    revision = f"refs/heads/{branch}" if branch else "HEAD"
    span = (f"--since={ended_at}", f"--until={clock.now()}", f"--max-count={_MOST_READ}")
    listed = log(root, "--first-parent", *span, "--format=%H %at %s", revision, "--") or ""
    rows = [line.split(" ", 2) for line in listed.split("\n") if line.count(" ") >= 2]
    others = [
        f'{sha[:8]} "{one_line(subject, 70)}"'
        for sha, seconds, subject in rows
        if sha not in own and clock.seconds_between(ended_at, time_of(seconds)) > _SLACK_SECONDS
    ]
    if others:
        count = counted(len(others), "commit") + " or more" * (len(rows) == _MOST_READ)
        yield f"{count} from outside these sessions, newest first: {'; '.join(others[:_MOST_NAMED])}."


def _changes(root: str, own: Collection[str]) -> Iterator[str]:
    listed = git(root, "status", "--porcelain", "-z", "--no-renames") or ""
    changed = [field[3:] for field in listed.split("\0") if field]
    is_own = {
        path: any(one == path or (path.endswith(os.sep) and one.startswith(path)) for one in own) for path in changed
    }
    for wanted, label in (
        (False, "Uncommitted, and not by these sessions' edits"),
        (True, "Uncommitted, in files that they edited"),
    ):
        if paths := [one_line(path, 80) for path in changed if is_own[path] == wanted]:
            more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
            yield f"{label}: {', '.join(paths[:5])}{more}."
