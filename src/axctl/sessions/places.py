"""The checkouts and repositories that hold directories and files."""

import os
from functools import cache
from typing import NamedTuple

from axctl.base import branches, git, paths
from axctl.base.records import content_id
from axctl.sessions.projects import folders
from axctl.store import repositories
from axctl.store.database import Store

# Well inside the recursion limit.
_DEEPEST = 100


class Checkout(NamedTuple):
    repository_id: str
    # None for one that was seen on the disk.
    evidence: str | None = None

    @property
    def is_certain(self) -> bool:
        return self.evidence in (None, "merge")


def checkout_id(path: str) -> str:
    return content_id("checkout", path)


class Places:
    """Finds and registers the checkout of a directory. It remembers its answers, so use one per run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._identified: set[str] = set()
        self._identities: dict[str, git.Identity] = {}
        self._real_paths: dict[str, str] = {}
        self._checkout_root = cache(paths.checkout_root)
        self._load()
        # Windows ignores case, so the first spelling that was seen stands for all.
        on_drives = (above for path in self.checkouts if folders.is_on_drive(path) for above in paths.ancestors(path))
        self._spellings = {path.casefold(): path for path in on_drives}

    def _load(self) -> None:
        rows = self._store.rows("SELECT path, repository_id, evidence FROM checkout")
        self.checkouts = {path: Checkout(*rest) for path, *rest in rows}
        self._workspaces = set(self._store.column("SELECT id FROM repository WHERE is_workspace"))

    def real(self, directory: str) -> str:
        if directory not in self._real_paths:
            self._real_paths[directory] = self._resolved(folders.spelled(directory))
        return self._real_paths[directory]

    def _resolved(self, directory: str) -> str:
        """`realpath`, without looking again at the folders above."""
        above, name = os.path.split(directory)
        is_plain = name not in ("", ".", "..") and directory.count("/") < _DEEPEST
        if folders.is_on_drive(directory) and above and is_plain:
            return self._spellings.setdefault(directory.casefold(), f"{self.real(above)}/{name}")
        if not os.path.isabs(directory):
            return directory
        is_plain = is_plain and not os.path.islink(directory)
        return os.path.join(self.real(above), name) if is_plain else os.path.realpath(directory)

    def _root_on_disk(self, directory: str) -> str | None:
        return self._checkout_root(real) if os.path.isabs(real := self.real(directory)) else None

    def is_in_checkout(self, directory: str) -> bool:
        """Whether the disk answers for a directory."""
        return bool(self._root_on_disk(directory)) and os.path.isdir(self.real(directory))

    def _unidentified_root(self, directory: str) -> str | None:
        root = self._root_on_disk(directory)
        return root if root and root not in self._identified and not self._is_watched(root) else None

    def register(self, *directories: str) -> None:
        """Note the checkouts on the disk that hold these directories."""
        roots = sorted(set(filter(None, map(self._unidentified_root, directories))))
        self._identities.update(git.ask_each(git.identify, roots))
        for root in roots:
            self.identify(root)

    def identify(self, root: str) -> None:
        """Ask git which repository a checkout belongs to."""
        self._identified.add(root)
        identity = self._identities.pop(root, None) or git.identify(root)
        self._save(root, Checkout(self.repository(identity.names, root, identity.remote, identity.root_commit)))

    def _is_watched(self, root: str) -> bool:
        """Whether the git stage knows the checkout. It identifies it again when its clone changes."""
        known = self.checkouts.get(root)
        key = (branches.shared_directory(root), known and known.is_certain and known.repository_id)
        return bool(self._store.value("SELECT 1 FROM clone WHERE directory = ? AND repository_id = ?", key))

    def locate(self, directory: str) -> tuple[str, str]:
        """The checkout id and repository id of a directory in a checkout on the disk."""
        root = self._root_on_disk(directory) or directory
        if root not in self.checkouts or not self.checkouts[root].is_certain:
            self.identify(root)
        return checkout_id(root), self.checkouts[root].repository_id

    def find(self, directory: str) -> tuple[str, str] | tuple[None, None]:
        """The checkout id and repository id of a directory, as far as the graph knows."""
        root = self._deepest(real := self.real(directory))
        if not root or (root != real and self.checkouts[root].evidence == "general"):
            return None, None
        return checkout_id(root), self.checkouts[root].repository_id

    def is_workspace(self, repository_id: str | None) -> bool:
        return repository_id in self._workspaces

    def file(self, path: str) -> tuple[str, str | None]:
        """A file's name in the graph and its repository: relative inside a checkout, else absolute."""
        directory, name = os.path.split(folders.spelled(path))
        path = os.path.join(self.real(directory), name)
        if not (root := self._deepest(path)) or self.is_workspace(self.checkouts[root].repository_id):
            return path, None
        nested = folders.worktree_around(path)
        top = nested.root if nested and nested.main == root else root
        return path[len(top) :].lstrip("/") or ".", self.checkouts[root].repository_id

    def _deepest(self, path: str) -> str | None:
        while path and path not in self.checkouts:
            path = path.rpartition("/")[0]
        return path or None

    def owner_of_remote(self, remote: str) -> str | None:
        sql = "SELECT repository_id FROM repository_alias WHERE name = ?"
        owner: str | None = self._store.value(sql, (f"remote:{remote}",))
        return owner

    def repository(self, names: list[str], root: str, remote: str | None, root_commit: str | None) -> str:
        """The id of the repository that has one of these names, strongest first."""
        store = self._store
        # A weaker name must not join two repositories that have different remotes.
        sql = """SELECT id, remote_url FROM repository_alias JOIN repository ON id = repository_id
            WHERE repository_alias.name = ?1 AND (remote_url IS NULL OR remote_url = ?2 OR ?1 NOT GLOB 'root:*')"""
        known = dict(row for name in names for row in store.rows(sql, (name, remote)))
        owner: str = next(iter(known), None) or content_id(names[0])
        main = os.path.dirname(names[-1].removeprefix("directory:")) if names[-1].endswith("/.git") else root
        is_former_remote = remote and known.get(owner) != remote and self.owner_of_remote(remote)
        store.run(
            """INSERT INTO repository (id, name, is_workspace, remote_url, root_path, initial_commit)
            VALUES (?1, ?2, 0, ?3, nullif(?4, ''), ?5) ON CONFLICT DO UPDATE SET
                name = iif(?3 IS NULL, iif(remote_url IS NULL, min(name, ?2), name), ?2),
                remote_url = coalesce(?3, remote_url), initial_commit = coalesce(?5, initial_commit),
                root_path = coalesce(min(root_path, ?4), ?4) WHERE NOT ?6""",
            (owner, os.path.basename(remote or main), remote, main, root_commit, bool(is_former_remote)),
        )
        # A clone has gained the remote of a repository that is known already.
        for other in [other for other, its_remote in known.items() if other != owner and not its_remote]:
            self.absorb(other, owner)
        store.run_many("INSERT OR REPLACE INTO repository_alias VALUES (?, ?)", [(name, owner) for name in names])
        return owner

    def absorb(self, old: str, new: str) -> None:
        repositories.absorb(self._store, old, new)
        self._load()

    def keep_only(self, checkouts: dict[str, Checkout]) -> None:
        self._store.run_many(
            "DELETE FROM checkout WHERE path = ?", [(path,) for path in self.checkouts.keys() - checkouts]
        )
        for path, checkout in checkouts.items():
            self._save(path, checkout)
        self._load()

    def _save(self, path: str, checkout: Checkout) -> None:
        if (known := self.checkouts.get(path)) != checkout and not (known and known.evidence == "merge"):
            self.checkouts[path] = checkout
            self._store.run(
                """INSERT INTO checkout (id, path, repository_id, evidence) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET repository_id = ?3, evidence = ?4""",
                (checkout_id(path), path, *checkout),
            )
