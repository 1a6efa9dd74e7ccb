"""Which branches have been merged, and so are no longer work in progress."""

import json
import os
from collections.abc import Collection, Iterator
from typing import Any

from axctl.base import branches, clock, paths
from axctl.base.git import git
from axctl.base.patterns import lazy_pattern
from axctl.memory.handoff import cards
from axctl.sessions.trunks import trunks_of
from axctl.store.database import Store

NEVER_OPEN = "9999"
_MERGE_SUBJECT = lazy_pattern(
    r"Merge pull request #\d+ from [^/\s]+/(\S+)|Merge branch '([^']+)'(?: into '?(\S+?)'?)?$"
)
_SQUASH_SUBJECT = lazy_pattern(r"\(#(\d+)\)$")
_ACTIVE = """
    SELECT repository_id, json_group_array(DISTINCT branch) FROM own_stretch
    WHERE ended_at >= ? AND branch NOT NULL AND repository_id NOT NULL GROUP BY 1"""
_STAMP = "SELECT group_concat(stamp) FROM clone WHERE repository_id = ?"
_SUBJECTS = "SELECT subject, ts FROM git_commit WHERE repository_id = ? AND ts >= ?"
_COMMITTED_ON = """
    SELECT reported_commit.branch FROM session JOIN reported_commit ON session_id = id
    WHERE repository_id = ? AND session.ended_at >= ? AND authored_at NOT NULL"""


def refresh(store: Store) -> dict[str, dict[str, str]]:
    """Write down for the hooks when each recent branch was closed. Git is asked only where something has changed."""
    before, oldest = paths.read_json(cards.closed_file()), clock.days_ago(cards.ACTIVE_DAYS)
    after: dict[str, Any] = {"closed": {}, "seen": {}, "tips": {}}
    for repository_id, listed in store.rows(_ACTIVE, (oldest,)):
        known = {name: before.get(name, {}).get(repository_id) for name in after}
        seen = f"{store.value(_STAMP, (repository_id,))} {listed}"
        if known["seen"] != seen:
            trunks = trunks_of(store, repository_id)
            topics = set(json.loads(listed)) - trunks
            # Work that goes on after a merge is open again, so a merge keeps the time at which it was first seen.
            tips = {
                tip: (known["tips"] or {}).get(tip, clock.now())
                for tip in _merged_tips(store, repository_id, topics, oldest)
            }
            closed = {tip.partition(" ")[0]: ts for tip, ts in tips.items()}
            closed |= dict(_merged_by_subject(store, repository_id, topics, trunks, oldest))
            closed |= {name: NEVER_OPEN for name in trunks - branches.LONG_LIVED if name}
            known = {"closed": closed, "seen": seen, "tips": tips}
        for name, value in known.items():
            after[name][repository_id] = value
    if after != before:
        paths.data_directory("briefing")
        paths.replace_file(cards.closed_file(), json.dumps(after).encode())
    closed_by_repository: dict[str, dict[str, str]] = after["closed"]
    return closed_by_repository


def _root(store: Store, repository_id: str) -> str | None:
    sql = "SELECT path FROM checkout WHERE repository_id = ? ORDER BY worktree_name NOT NULL"
    return next((one for one in store.column(sql, (repository_id,)) if os.path.exists(f"{one}/.git")), None)


def _merge_commits(store: Store, repository_id: str, oldest: str) -> Iterator[tuple[str, str]]:
    """The subject and time of each. The store keeps none, since they are no session's work."""
    root = _root(store, repository_id)
    chosen = ("--merges", "--branches", "--remotes", f"--since={oldest}")
    listed = root and git(root, "log", *chosen, "--no-show-signature", "--format=%ct %s")
    for seconds, _, subject in (line.partition(" ") for line in (listed or "").split("\n")):
        if seconds.isdigit() and (ts := clock.normalize(int(seconds))):
            yield subject, ts


def _merged_tips(store: Store, repository_id: str, topics: Collection[str], oldest: str) -> Iterator[str]:
    """The name and tip of each branch that the default one holds. A new one, with no commit yet, is not merged."""
    default = store.value("SELECT default_branch FROM repository WHERE id = ?", (repository_id,))
    if not (topics and default and (root := _root(store, repository_id))):
        return
    committed_on = store.column(_COMMITTED_ON, (repository_id, oldest))
    for target in (f"refs/heads/{default}", f"refs/remotes/origin/{default}"):
        listed = git(
            root, "for-each-ref", f"--merged={target}", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
        )
        for line in (listed or "").split("\n"):
            if (name := line.partition(" ")[0]) in topics and (
                name in committed_on or branches.has_commits(root, name)
            ):
                yield line


def _merged_by_subject(
    store: Store, repository_id: str, topics: Collection[str], trunks: set[str | None], oldest: str
) -> Iterator[tuple[str, str]]:
    """A squash leaves only its pull request's number, and a branch that was deleted only its name."""
    from axctl.costs.shares import pull_request_branches
    from axctl.sessions.pull_requests import own_links

    if not topics:
        return
    subjects = [*store.rows(_SUBJECTS, (repository_id, oldest)), *_merge_commits(store, repository_id, oldest)]
    has_squash = any(_SQUASH_SUBJECT.search(subject) for subject, _ in subjects)
    links = own_links(store, repository_id) if has_squash else []
    by_number = pull_request_branches(store, [link for link in links if (link.ts or "") >= oldest], trunks)
    for subject, ts in sorted(subjects, key=lambda one: one[1]):
        if (merge := _MERGE_SUBJECT.match(subject)) and merge[3] in trunks:
            branch = merge[1] or merge[2]
        else:
            branch = by_number.get(int(squash[1])) if (squash := _SQUASH_SUBJECT.search(subject)) else None
        if branch and branch in topics:
            yield branch, ts
