"""Linking sessions and files to checkouts and repositories."""

import os
import re
from functools import cache

from axctl.base import git, paths
from axctl.base.patterns import lazy_pattern
from axctl.base.records import content_id
from axctl.store.database import Store

_INSIDE_WORKTREES = lazy_pattern(r"(.+?)/\.(?:claude/)?worktrees/[^/]+")
# Well inside the recursion limit.
_DEEPEST = 100


class Places:
    """Finds and registers the checkout of a directory. It remembers its answers, so use one per run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._identified: set[str] = set()
        self._identities: dict[str, git.Identity] = {}
        self._real_paths: dict[str, str] = {}
        self._checkout_root = cache(paths.checkout_root)
        sql = "SELECT path, checkout.id, repository_id FROM checkout JOIN repository ON repository.id = repository_id"
        self._checkouts = {path: (id, owner) for path, id, owner in store.rows(f"{sql} WHERE NOT is_workspace")}
        self.has_new_checkout = False

    def real(self, directory: str) -> str:
        if directory not in self._real_paths:
            self._real_paths[directory] = self._resolved(directory) if os.path.isabs(directory) else directory
        return self._real_paths[directory]

    def _resolved(self, directory: str) -> str:
        """`realpath`, without looking again at the folders above."""
        above, name = os.path.split(directory)
        is_plain = name not in ("", ".", "..") and directory.count("/") < _DEEPEST and not os.path.islink(directory)
        return os.path.join(self.real(above), name) if is_plain else os.path.realpath(directory)

    def _unidentified_root(self, directory: str) -> str | None:
        root = self._checkout_root(directory) if os.path.isabs(directory) else None
        return root if root and root not in self._identified and not self._is_watched(root) else None

    def register_all(self, remotes: list[tuple[str, str | None]]) -> None:
        roots = {root for directory, _ in remotes if (root := self._unidentified_root(self.real(directory)))}
        self._identities.update(git.ask_each(git.identify, list(roots)))
        for directory, remote in remotes:
            self.register(directory, remote)

    def register(self, directory: str, remote: str | None = None) -> None:
        """Note the checkout that holds a directory, from the disk or else from the remote that a transcript names."""
        directory = self.real(directory)
        if root := self._unidentified_root(directory):
            self.identify(root)
        if remote and not os.path.isdir(directory):
            owner = self._repository([f"remote:{remote}"], directory, remote, None)
            if (self._deepest(directory) or ("", "", ""))[2] != owner:
                self._add_checkout(directory, owner)

    def identify(self, root: str) -> None:
        """Ask git which repository a checkout belongs to."""
        self._identified.add(root)
        identity = self._identities.pop(root, None) or git.identify(root)
        self._add_checkout(root, self._repository(identity.names, root, identity.remote, identity.root_commit))

    def _is_watched(self, root: str) -> bool:
        """Whether the git stage knows the checkout. It identifies it again when its clone changes."""
        key = (git.shared_directory(root), self._checkouts.get(root, ("", ""))[1])
        return bool(self._store.value("SELECT 1 FROM clone WHERE directory = ? AND repository_id = ?", key))

    def locate(self, directory: str) -> tuple[str, str]:
        """The checkout id and repository id of a directory. Outside any checkout it is a workspace."""
        directory = self.real(directory)
        if found := self._deepest(directory):
            return found[1], found[2]
        above = match[1] if (match := _INSIDE_WORKTREES.match(directory)) else directory
        owner = content_id("workspace", above)
        name = re.split(r"[/\\]", above.rstrip("/\\"))[-1] or above
        self._store.run("INSERT OR IGNORE INTO repository VALUES (?, ?, 1, NULL, ?, NULL, NULL)", (owner, name, above))
        return self._save_checkout(match[0] if match else directory, owner), owner

    def file(self, path: str) -> tuple[str, str | None]:
        """A file's name in the graph and its repository: relative inside a checkout, else absolute."""
        directory, name = os.path.split(path)
        path = os.path.join(self.real(directory), name)
        if not (found := self._deepest(path)):
            return path, None
        nested = _INSIDE_WORKTREES.match(path)
        root = nested[0] if nested and len(nested[0]) > len(found[0]) else found[0]
        return path[len(root) :].lstrip("/") or ".", found[2]

    def link_files(self) -> None:
        """Name the files that sessions used. A new checkout can rename any of them."""
        unlinked = "true" if self.has_new_checkout else "repository_id IS NULL AND file IS NULL"
        rows = self._store.rows(f"SELECT row, path, file, repository_id FROM file_use_row WHERE {unlinked}")
        files = {path: self.file(path) for path in {row[1] for row in rows}}
        self._store.run_many(
            "UPDATE file_use_row SET file = ?, repository_id = ? WHERE row = ?",
            [(*files[path], row) for row, path, *stored in rows if tuple(stored) != files[path]],
        )

    def _deepest(self, path: str) -> tuple[str, str, str] | None:
        while path:
            if path in self._checkouts:
                return path, *self._checkouts[path]
            path = path.rpartition("/")[0]
        return None

    def _repository(self, names: list[str], root: str, remote: str | None, root_commit: str | None) -> str:
        store = self._store
        known = (
            # A weaker name must not join two repositories that have different remotes.
            store.value(
                """SELECT id FROM repository_alias JOIN repository ON id = repository_id
                WHERE repository_alias.name = ?1
                AND (remote_url IS NULL OR remote_url = ?2 OR ?1 GLOB 'directory:*')""",
                (name, remote),
            )
            for name in names
        )
        owner: str = next(filter(None, known), None) or content_id(names[0])
        main = os.path.dirname(names[-1].removeprefix("directory:")) if names[-1].endswith("/.git") else root
        store.run(
            """INSERT INTO repository (id, name, is_workspace, remote_url, root_path, initial_commit)
            VALUES (?1, ?2, 0, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET
                name = iif(?3 IS NULL, min(name, ?2), ?2), remote_url = coalesce(?3, remote_url),
                root_path = min(root_path, ?4), initial_commit = coalesce(?5, initial_commit)""",
            (owner, os.path.basename(remote or main), remote, main, root_commit),
        )
        store.run_many("INSERT OR REPLACE INTO repository_alias VALUES (?, ?)", [(name, owner) for name in names])
        return owner

    def _add_checkout(self, path: str, owner: str) -> None:
        self.has_new_checkout |= self._checkouts.get(path, ("", ""))[1] != owner
        self._checkouts[path] = (self._save_checkout(path, owner), owner)

    def _save_checkout(self, path: str, owner: str) -> str:
        checkout_id = content_id("checkout", path)
        self._store.run(
            """INSERT INTO checkout (id, repository_id, path) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET repository_id = ?2""",
            (checkout_id, owner, path),
        )
        return checkout_id
