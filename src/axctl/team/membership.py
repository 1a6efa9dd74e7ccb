"""Which repositories have opted in, and to which server."""

import os
import uuid
from dataclasses import dataclass

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.base.records import content_id
from axctl.sessions.places import Places
from axctl.store.database import Store
from axctl.team.server import Server


@dataclass(frozen=True)
class Repository:
    id: str
    name: str
    key: str


@dataclass(frozen=True)
class Membership:
    repository_id: str
    key: str
    server_id: str
    machine: str
    is_joined: bool
    batches: int
    synced_at: str | None

    def check(self, server: Server) -> None:
        """Agreeing to send to one server is not agreeing to send to whichever the address names later."""
        if server.id() != self.server_id:
            raise RefusedError(f"{server.address} is not the server that this repository joined. Run `ax team join`.")


def repository_to_join(store: Store, directory: str) -> Repository:
    """It may have no session yet, as in a new clone."""
    if not paths.checkout_root(directory):
        raise RefusedError(f"{directory} is not inside a git repository")
    with store.transaction():
        places = Places(store)
        places.register(os.path.realpath(directory))
        repository_id = places.locate(directory)[1]
    sql = "SELECT name, coalesce(remote_url, initial_commit) FROM repository WHERE id = ?"
    [(name, identity)] = store.rows(sql, (repository_id,))
    if not identity:
        raise RefusedError("This repository has no remote and no commit, so other machines could not recognise it")
    return Repository(repository_id, name, content_id("team", identity))


def find(store: Store, repository_id: str) -> Membership | None:
    return store.one(Membership, "SELECT * FROM team_membership WHERE repository_id = ?", (repository_id,))


def joined(store: Store, repository_id: str) -> Membership:
    if not (found := find(store, repository_id)) or not found.is_joined:
        raise RefusedError("This repository has not joined a team. Run `ax team join`.")
    return found


def join(store: Store, server: Server, repository: Repository) -> None:
    server.migrate()
    server_id, old = server.id(), find(store, repository.id)
    with store.transaction():
        if not old or (old.server_id, old.key) != (server_id, repository.key):
            forget_sent(store, repository.id)
        store.run(
            """INSERT INTO team_membership (repository_id, key, server_id, machine, is_joined)
            VALUES (?1, ?2, ?3, ?4, 1) ON CONFLICT DO UPDATE SET key = ?2, server_id = ?3, is_joined = 1""",
            (repository.id, repository.key, server_id, uuid.uuid4().hex[:16]),
        )


def forget_sent(store: Store, repository_id: str) -> None:
    with store.transaction():
        store.run("DELETE FROM team_sent WHERE repository_id = ?", (repository_id,))
        store.run("UPDATE team_membership SET batches = 0, synced_at = NULL WHERE repository_id = ?", (repository_id,))
