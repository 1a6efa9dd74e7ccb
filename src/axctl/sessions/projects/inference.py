"""Placing the directories that no checkout on the disk holds. It is done afresh each time, so order does not matter."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from axctl.base import branches, git, paths
from axctl.base.records import content_id
from axctl.sessions.places import Checkout, Places
from axctl.sessions.projects import folders
from axctl.store.database import Store

_MOST_COMMITS_ASKED = 20
_FOLDERS_OF_WORKTREES = ("worktrees", "workspaces")
# The evidence of a directory that is a project by itself. A general one does not take in its subfolders.
_ALONE = ("folder", "general")
_STARTS = "SELECT cwd, json_group_array(DISTINCT nullif(branch, 'HEAD')) FROM session WHERE cwd NOT NULL GROUP BY cwd"
_CLUES = "SELECT directory, kind, value, count(*) FROM project_clue GROUP BY 1, 2, 3"


@dataclass
class _Directory:
    path: str
    has_sessions: bool = False
    # Harnesses record a branch only inside git.
    branches: set[str] = field(default_factory=set)
    # How many sessions show each value, by the kind of clue.
    clues: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def worktree(self) -> folders.Worktree | None:
        named = (folders.worktree_around(self.path, branch) for branch in (None, *sorted(self.branches)))
        return max(filter(None, named), default=None)

    @property
    def commits(self) -> list[str]:
        return [*sorted(self.clues["commit"]), *sorted(self.clues["history"])]

    @property
    def is_gone(self) -> bool:
        return not os.path.isdir(self.path)

    @property
    def was_in_git(self) -> bool:
        return self.is_gone and bool(self.branches or self.commits)


class _Map:
    """The checkouts so far."""

    def __init__(self, store: Store, places: Places, renamed: dict[str, str]) -> None:
        self.store, self.places, self.renamed = store, places, renamed
        self.checkouts = {path: one for path, one in places.checkouts.items() if one.is_certain}
        self.on_disk = {path: one for path, one in self.checkouts.items() if os.path.exists(f"{path}/.git")}
        self.above_checkouts = {above for path in self.on_disk for above in paths.ancestors(path)[1:]}
        self.linked = set(store.column("SELECT path FROM checkout WHERE worktree_name NOT NULL"))
        self.workspaces: set[str] = set()
        self.by_commit: dict[str, str] = {}
        self.children: defaultdict[str, list[str]] = defaultdict(list)
        self.by_name: defaultdict[str, set[str]] = defaultdict(set)
        for path in self.checkouts:
            self.children[os.path.dirname(path)].append(path)
        remotes = store.rows("SELECT name, repository_id FROM repository_alias WHERE name GLOB 'remote:*'")
        for name, owner in (*remotes, *((path, one.repository_id) for path, one in self.on_disk.items())):
            self.by_name[os.path.basename(name).lower()].add(owner)

    def holder(self, path: str) -> str | None:
        """The deepest checkout or workspace that takes in a path."""
        above = (one for one in paths.ancestors(path) if one in self.checkouts)
        return next((one for one in above if one == path or not self.is_general(one)), None)

    def owner(self, path: str) -> str | None:
        return self.checkouts[holder].repository_id if (holder := self.holder(path)) else None

    def is_general(self, path: str) -> bool:
        if path in self.checkouts and self.checkouts[path].repository_id not in self.workspaces:
            return folders.is_home_or_above(path)
        return folders.is_general(path) or path in self.above_checkouts

    def add(self, directory: _Directory, owner: str, evidence: str) -> None:
        worktree = directory.worktree
        self.by_commit |= dict.fromkeys(directory.commits, owner)
        if self.owner(directory.path) == owner and not worktree and not directory.clues["worktree"]:
            return
        is_named = directory.clues["worktree"] or evidence in _ALONE
        root = directory.path if is_named else worktree.root if worktree else self._top(directory.path, owner)
        if root not in self.checkouts:
            self.checkouts[root] = Checkout(owner, evidence)
            self.children[os.path.dirname(root)].append(root)

    def _top(self, path: str, owner: str) -> str:
        """A session may have started below the root, which shows when its files are found in a living checkout."""
        sql = """SELECT DISTINCT file_use.path FROM session CROSS JOIN file_use ON session_id = session.id
            WHERE cwd = ? LIMIT 50"""
        living = next((root for root, one in self.on_disk.items() if one.repository_id == owner), None)
        tops = [top for top in paths.ancestors(path) if living and os.path.isdir(living + path[len(top) :])]
        files = [file for file in self.store.column(sql, (path,)) if file.startswith(f"{path}/")] if tops[1:] else []
        return max(tops or [path], key=lambda top: sum(os.path.exists(f"{living}{file[len(top) :]}") for file in files))


def _remotes(known: _Map, directory: _Directory) -> list[str]:
    """The most used first, under their latest names."""
    votes = directory.clues["origin"] or directory.clues["remote"]
    return [known.renamed.get(remote, remote) for remote in sorted(votes, key=lambda one: (-votes[one], one))]


def _by_known_remote(known: _Map, directory: _Directory) -> str | None:
    return next(filter(None, map(known.places.owner_of_remote, _remotes(known, directory))), None)


def _by_its_own_remote(known: _Map, directory: _Directory) -> str | None:
    if not (remotes := _remotes(known, directory)) or not directory.has_sessions:
        return None
    owner = known.places.repository([f"remote:{remotes[0]}"], directory.path, remotes[0], None)
    known.by_name[os.path.basename(remotes[0])].add(owner)
    return owner


def _named_as_worktree(known: _Map, directory: _Directory) -> str | None:
    others = (known.places.real(other) for other in sorted(directory.clues["worktree"]))
    return next(filter(None, map(known.owner, others)), None)


def _in_its_worktree_folder(known: _Map, directory: _Directory) -> str | None:
    return known.owner(worktree.main) if (worktree := directory.worktree) else None


def _shares(kind: str, known: _Map, directory: _Directory) -> str | None:
    owners = Counter(filter(None, map(known.by_commit.get, sorted(directory.clues[kind]))))
    return next((owner for owner, _ in owners.most_common(1)), None)


def _subfolder(known: _Map, directory: _Directory) -> str | None:
    owner = known.owner(directory.path)
    return None if owner in known.workspaces and directory.was_in_git else owner


def _beside_its_worktrees(known: _Map, directory: _Directory) -> str | None:
    """The folder holds checkouts of one repository alone, and is clearly kept for them."""
    folder = os.path.dirname(directory.path)
    siblings = [path for path in known.children[folder] if known.checkouts[path].evidence not in _ALONE]
    owners = {known.checkouts[path].repository_id for path in siblings}
    if len(owners) != 1 or not directory.is_gone or folders.is_general(folder):
        return None
    is_named_for_it = owners <= known.by_name[os.path.basename(folder).lower()]
    has_clone = any(os.path.isdir(f"{path}/.git") for path in siblings)
    has_worktrees = len(siblings) > 1 or siblings[0] in known.linked
    return owners.pop() if not has_clone and (is_named_for_it or has_worktrees) else None


def _kept_by_a_manager(known: _Map, directory: _Directory) -> str | None:
    """`worktrees/shop/lisbon` or `worktrees/4f2a/shop`, where only one repository is called shop."""
    parts = directory.path.lower().split("/")[-3:]
    if not directory.is_gone or len(parts) < 3 or parts[0].lstrip(".") not in _FOLDERS_OF_WORKTREES:
        return None
    owners = known.by_name[parts[1]] | known.by_name[parts[2]]
    return owners.pop() if len(owners) == 1 else None


def _named_for_its_branch(known: _Map, directory: _Directory) -> str | None:
    """`shop-cart` or `shop.feat-cart`, on the branch `feat/cart`, beside `shop`."""
    endings = {end for branch in directory.branches for end in (branch.replace("/", "-"), branch.rpartition("/")[2])}
    mains = (re.fullmatch(rf"(.+?)[._-]+{re.escape(end)}", directory.path) for end in sorted(endings))
    found = (known.checkouts[main[1]].repository_id for main in mains if main and main[1] in known.checkouts)
    return next(found, None) if directory.is_gone else None


# Strongest first, under the names that `checkout.evidence` gives them.
_RULES: dict[str, Callable[[_Map, _Directory], str | None]] = {
    "remote": _by_known_remote,
    "worktree": _named_as_worktree,
    "worktree_folder": _in_its_worktree_folder,
    "commit": partial(_shares, "commit"),
    # Before shared history, which a project also has with the template that it was cloned from.
    "own_remote": _by_its_own_remote,
    "history": partial(_shares, "history"),
    "subfolder": _subfolder,
    "sibling": _beside_its_worktrees,
    "manager": _kept_by_a_manager,
    "branch": _named_for_its_branch,
}


def infer(store: Store, places: Places) -> None:
    directories = _directories(store, places)
    known = _Map(store, places, _follow_renames(store, places, directories))
    waiting = _apply(known, [one for one in directories if _is_open(known, one)], "remote")
    _ask_clones(known, waiting)
    waiting = _apply_all(known, waiting)
    for one in sorted(waiting, key=lambda one: bool(one.worktree or set(one.clues["worktree"]) - {one.path})):
        if _apply_all(known, [one]) and one.has_sessions:
            known.add(one, _on_its_own(known, one), "general" if known.is_general(one.path) else "folder")
    places.keep_only(known.checkouts)


def _apply_all(known: _Map, waiting: list[_Directory]) -> list[_Directory]:
    """Whatever a rule places may let a stronger one place more, so each success starts the list again."""
    rules = list(_RULES)
    while rules and waiting:
        left = _apply(known, waiting, rules.pop(0))
        rules, waiting = list(_RULES) if len(left) < len(waiting) else rules, left
    return waiting


def _apply(known: _Map, waiting: list[_Directory], rule: str) -> list[_Directory]:
    """Gives those that the rule could not place."""
    left = []
    for directory in waiting:
        if not known.is_general(directory.path) and (owner := _RULES[rule](known, directory)):
            known.add(directory, owner, rule)
        else:
            left.append(directory)
    return left


def _is_open(known: _Map, directory: _Directory) -> bool:
    """A folder that is gone may have been a checkout of its own inside another."""
    if not (holder := known.holder(directory.path)):
        in_home_checkout = not directory.is_gone and known.places.is_in_checkout(directory.path)
        return not in_home_checkout
    return holder != directory.path and directory.is_gone and bool(directory.clues["origin"] or directory.worktree)


def _directories(store: Store, places: Places) -> list[_Directory]:
    """Those above come before those below."""
    found: dict[str, _Directory] = {}

    def at(path: str) -> _Directory:
        return found.setdefault(real := places.real(path), _Directory(real))

    for path, names in store.rows(_STARTS):
        at(path).has_sessions = True
        at(path).branches.update(filter(None, json.loads(names)))
    starts = dict(found)
    for path, kind, value, sessions in store.rows(_CLUES):
        one = at(path)
        start = next((starts[above] for above in paths.ancestors(one.path) if above in starts), None)
        # A push from a subfolder of a checkout speaks for the checkout. One from below a plain folder does not.
        if start and start.branches and kind in ("remote", "commit", "history") and one.worktree == start.worktree:
            one = start
        one.has_sessions |= bool(start) and kind == "remote"
        one.clues[kind][value] += sessions
    for one in list(found.values()):
        if one.has_sessions and one.worktree:
            main = at(one.worktree.main)
            main.has_sessions, main.branches = True, main.branches or one.branches
            main.clues["remote"].update(one.clues["remote"] + one.clues["origin"])
    return [found[path] for path in sorted(found)]


def _follow_renames(store: Store, places: Places, directories: list[_Directory]) -> dict[str, str]:
    """A server said that a remote has a new name, so both are one repository. Gives the new names by the old."""
    renamed = dict(sorted(value.partition(" ")[::2] for one in directories for value in one.clues["moved"]))
    for old, new in renamed.items():
        former, owner = places.owner_of_remote(old), places.owner_of_remote(new)
        if former and owner and former != owner:
            places.absorb(former, owner)
        aliases = [(f"remote:{remote}", owner or former) for remote in (old, new) if owner or former]
        store.run_many("INSERT OR IGNORE INTO repository_alias VALUES (?, ?)", aliases)
    return renamed


def _ask_clones(known: _Map, waiting: list[_Directory]) -> None:
    """A clone keeps the commits of its worktrees for weeks after they are deleted, merged or not."""
    wanted = {commit for one in waiting for commit in one.commits[:_MOST_COMMITS_ASKED]}
    shas = "".join(f"{commit[:7]}\n" for commit in wanted)
    roots = {branches.shared_directory(root): root for root in known.on_disk} if wanted else {}

    def subjects(root: str) -> str:
        return git.log(root, "--no-walk", "--ignore-missing", "--format=%H %s", "--stdin", stdin=shas) or ""

    for root, listed in git.ask_each(subjects, sorted(roots.values())):
        held = {f"{line[:7]} {line.partition(' ')[2]}" for line in listed.splitlines()}
        known.by_commit |= dict.fromkeys(held & wanted, known.on_disk[root].repository_id)


def _on_its_own(known: _Map, directory: _Directory) -> str:
    owner, name = content_id("workspace", directory.path), os.path.basename(directory.path) or directory.path
    is_workspace = not directory.was_in_git or folders.is_general(directory.path)
    known.store.run(
        """INSERT INTO repository (id, name, is_workspace, root_path) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET is_workspace = ?3""",
        (owner, name, is_workspace, directory.path),
    )
    if is_workspace:
        known.workspaces.add(owner)
    return owner
