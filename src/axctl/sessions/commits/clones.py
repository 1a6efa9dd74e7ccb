"""Reading commits and checkout state from the clones on this machine."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from axctl.base import branches, clock, git, paths
from axctl.base.errors import AxError
from axctl.base.search import indexed_text
from axctl.sessions.commits import history as git_history
from axctl.sessions.places import Places
from axctl.store.database import Store
from axctl.store.stages import Problem

_LEAST_DAYS = 30
_COMMITS_PER_TRANSACTION = 500
_CHECKOUTS = """
    SELECT path, repository_id FROM checkout JOIN repository ON repository.id = repository_id
    WHERE NOT is_workspace AND ifnull(evidence, 'merge') = 'merge' ORDER BY length(path), path"""


class Clone(NamedTuple):
    """A git directory, which its worktrees share."""

    directory: str
    # One of its checkouts.
    root: str
    repository_id: str
    stamp: str
    since: str
    was_read: bool


def register_listed(store: Store, problems: list[Problem]) -> None:
    """Add the repositories that the user lists in `ax-repos.txt`."""
    path, listed = paths.data("ax-repos.txt"), []
    with suppress(FileNotFoundError), open(path, encoding="utf-8-sig", errors="replace") as file:
        listed = [line.strip() for line in file]
    for number, line in enumerate(listed, 1):
        if not line or line.startswith("#"):
            continue
        directory = os.path.join(paths.home(), os.path.expanduser(line))
        if not (root := os.path.isdir(directory) and paths.checkout_root(directory)):
            problems.append(Problem(path, number, f"{line} is not a git checkout"))
        elif root not in dict(store.rows(_CHECKOUTS)):
            with store.transaction():
                Places(store).register(root)


def outdated(store: Store, repository_id: str | None = None) -> list[Clone]:
    """The clones that have changed, or have gained an older session. This starts no git."""
    marks = {directory: mark for directory, *mark in store.rows("SELECT directory, stamp, since FROM clone")}
    found: dict[str, Clone | None] = {}
    for root, owner in store.rows(_CHECKOUTS):
        if repository_id not in (None, owner) or not os.path.exists(os.path.join(root, ".git")):
            continue
        if (directory := branches.shared_directory(root)) in found or not os.path.exists(
            os.path.join(directory, "HEAD")
        ):
            continue
        read_stamp, read_since = marks.get(directory, (None, None))
        oldest = store.value("SELECT min(started_at) FROM session WHERE repository_id = ?", (owner,))
        since = min(filter(None, (clock.days_ago(_LEAST_DAYS), oldest, read_since)))
        stamp = git_history.stamp(directory)
        is_current = (stamp, since) == (read_stamp, read_since)
        found[directory] = None if is_current else Clone(directory, root, owner, stamp, since, directory in marks)
    return [clone for clone in found.values() if clone]


def note_dirty(store: Store, root: str) -> None:
    if os.path.exists(os.path.join(root, ".git")):
        store.run("UPDATE checkout SET dirty = ? WHERE path = ?", (git_history.is_dirty(root), root))


def surveyed(clones: list[Clone]) -> Iterator[tuple[Clone, git_history.Survey | None]]:
    return git.ask_each(lambda clone: git_history.survey(clone.root, clone.since), clones)


def read(store: Store, clone: Clone, survey: git_history.Survey | None, on_new_commits: Callable[[int], None]) -> None:
    """Bring one clone's commits up to date. Its mark moves last, so an interrupted reading is taken up again."""
    if survey is None:
        raise AxError(git.refusal(clone.root) or "git cannot read this repository; `git log` there shows why")
    # Commits change with no new session, which that stage would not notice.
    store.run("UPDATE stage_mark SET revision = -1 WHERE stage = 'closure'")
    owner = _store_checkouts(store, clone, survey)
    stored = set(store.column("SELECT sha FROM git_commit WHERE repository_id = ?", (owner,)))
    new = [sha for sha in survey.shas if sha not in stored]
    for start in range(0, len(new), _COMMITS_PER_TRANSACTION):
        if (commits := git_history.commits(clone.root, new[start : start + _COMMITS_PER_TRANSACTION])) is None:
            raise AxError("git cannot read this repository's commits; `git fsck` there shows why")
        _store_commits(store, owner, commits)
        on_new_commits(len(commits))
    for tree in survey.worktrees if new else ():
        made = json.dumps(git_history.made_in(tree.path))
        store.run(
            """INSERT OR IGNORE INTO commit_origin SELECT ?1, value, checkout.id FROM json_each(?2), checkout
            WHERE checkout.path = ?3""",
            (owner, made, tree.path),
        )
    with store.transaction():
        mark = (clone.directory, owner, clone.stamp, clone.since, survey.user_email, json.dumps(survey.shas))
        store.run("INSERT OR REPLACE INTO clone VALUES (?, ?, ?, ?, ?, ?)", mark)
        _drop_unreachable(store, owner)


def _store_checkouts(store: Store, clone: Clone, survey: git_history.Survey) -> str:
    """Gives the id of the repository."""
    places, known = Places(store), dict(store.rows(_CHECKOUTS))
    for tree in survey.worktrees:
        # A clone may have gained a remote since it was last read.
        if tree.path not in known or (clone.was_read and tree.path == clone.root):
            places.identify(tree.path)
    owner = places.locate(clone.root)[1]
    first_commit = store.value("SELECT initial_commit FROM repository WHERE id = ?", (owner,))
    if survey.shas and not first_commit:
        first_commit = git.root_commit(clone.root)
    about = (survey.default_branch, first_commit, owner)
    with store.transaction():
        store.run(
            "UPDATE repository SET default_branch = ifnull(?, default_branch), initial_commit = ? WHERE id = ?", about
        )
        for tree in survey.worktrees:
            is_main = os.path.isdir(os.path.join(tree.path, ".git"))
            state = (tree.branch, tree.head_sha, None if is_main else os.path.basename(tree.path), tree.is_dirty)
            sql = "UPDATE checkout SET branch = ?, head_sha = ?, worktree_name = ?, dirty = ? WHERE path = ?"
            store.run(sql, (*state, tree.path))
    return owner


def _store_commits(store: Store, owner: str, commits: list[git_history.Commit]) -> None:
    files = [(owner, commit.sha, *change) for commit in commits for change in commit.files]
    messages = [(indexed_text(f"{commit.subject}\n{commit.body}"), owner, commit.sha) for commit in commits]
    with store.transaction():
        store.run_many("INSERT INTO git_commit VALUES (?, ?, ?, ?, ?, ?, ?)", [(owner, *one[:-1]) for one in commits])
        store.run_many("INSERT OR IGNORE INTO commit_file VALUES (?, ?, ?, ?, ?)", files)
        store.run_many("INSERT INTO commit_search VALUES (?, ?, ?)", messages)
        store.run_many("INSERT OR IGNORE INTO commit_to_link VALUES (?, ?)", [(owner, one.ts) for one in commits])


def _drop_unreachable(store: Store, owner: str) -> None:
    """Drop what an amend or a rebase replaced, so that it is not counted beside its successor."""
    gone = store.column(
        """SELECT sha FROM git_commit WHERE repository_id = ?1
        AND sha NOT IN (SELECT value FROM clone, json_each(shas) WHERE repository_id = ?1)""",
        (owner,),
    )
    for table in ("git_commit", "commit_file", "commit_search", "commit_origin", "produced") if gone else ():
        sql = f"DELETE FROM {table} WHERE repository_id = ? AND sha IN (SELECT value FROM json_each(?))"
        store.run(sql, (owner, json.dumps(gone)))
