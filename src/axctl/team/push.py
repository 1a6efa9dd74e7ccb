"""Making the server's rows from this machine match the graph. Each batch replaces whole sessions, so it can repeat."""

import json
from dataclasses import dataclass

from axctl.base.errors import RefusedError
from axctl.store.database import Store
from axctl.team import facts, membership
from axctl.team.facts import Facts, Row
from axctl.team.membership import Membership
from axctl.team.server import Server

BATCH_SESSIONS = 200
_OWN = "repository = %(repository)s AND owner = current_user"
# Any of the role's machines may have sent a session before, such as an earlier run of a CI job.
_REPLACED = f"DELETE FROM ax.session WHERE {_OWN} AND (root_id = ANY(%(roots)s) OR id = ANY(%(ids)s))"
_GONE = f"DELETE FROM ax.session WHERE {_OWN} AND machine = %(machine)s AND root_id = ANY(%(roots)s)"


@dataclass(frozen=True)
class Pending:
    facts: Facts
    changed: list[str]
    # Sent once, and since forgotten or moved to another repository.
    gone: list[str]


def pending(store: Store, repository_id: str, *, everything: bool = False) -> Pending:
    current = Facts(store, repository_id)
    sql = "SELECT root_id, fingerprint FROM team_sent WHERE repository_id = ?"
    sent = {} if everything else dict(store.rows(sql, (repository_id,)))
    changed = [root for root, fingerprint in current.fingerprints.items() if sent.get(root) != fingerprint]
    return Pending(current, changed, sorted(sent.keys() - current.fingerprints.keys()))


def push(store: Store, server: Server, repository_id: str) -> Pending:
    member = membership.joined(store, repository_id)
    if _batches(server, member) < member.batches:
        # The server was restored from a backup, or this is another role. What it holds is unknown, so all is sent.
        with server.locked(member.key):
            _remove(server, member, "session")
        membership.forget_sent(store, repository_id)
    todo = pending(store, repository_id)
    for roots in (todo.gone, todo.changed):
        for start in range(0, len(roots), BATCH_SESSIONS):
            _send(store, server, member, todo.facts, roots[start : start + BATCH_SESSIONS])
    with server.locked(member.key):
        _remove(server, member, "trial")
        _insert(server, member, "trial", facts.own_trials(store, repository_id), machine=member.machine)
    return todo


def purge(server: Server, member: Membership) -> int:
    """Remove all that this machine sent of a repository, and give the number of sessions."""
    with server.locked(member.key):
        sql = (
            "SELECT DISTINCT owner FROM ax.machine WHERE repository = %(key)s AND id = %(id)s AND owner != current_user"
        )
        if (others := server.rows(sql, key=member.key, id=member.machine)) and not _batches(server, member):
            raise RefusedError(f"This machine's rows were sent as the role {others[0]['owner']}. Purge as that role.")
        _remove(server, member, "trial")
        _remove(server, member, "machine", "id")
        return _remove(server, member, "session")


def _remove(server: Server, member: Membership, table: str, column: str = "machine") -> int:
    sql = f"DELETE FROM ax.{table} WHERE {_OWN} AND {column} = %(machine)s"
    return server.connection.execute(sql, {"repository": member.key, "machine": member.machine}).rowcount


def _batches(server: Server, member: Membership) -> int:
    sql = f"SELECT batches FROM ax.machine WHERE {_OWN} AND id = %(id)s"
    return sum(row["batches"] for row in server.rows(sql, repository=member.key, id=member.machine))


def _send(store: Store, server: Server, member: Membership, current: Facts, roots: list[str]) -> None:
    mark = "INSERT OR REPLACE INTO team_sent VALUES (?, ?, ?)"
    batch, is_removal = current.batch(roots), roots[0] not in current.fingerprints
    # If the answer to the commit is lost, these may be on the server. The marks make sure that they are looked after.
    with store.transaction():
        store.run_many(mark, [(member.repository_id, root, "") for root in roots])
    with server.locked(member.key):
        ids, public = [row["id"] for row in batch.sessions], list(map(facts.public_id, roots))
        known = {"repository": member.key, "machine": member.machine, "roots": public, "ids": ids}
        server.rows(_GONE if is_removal else _REPLACED, **known)
        # A session that another role has sent stays theirs, and is counted once.
        added = {row["id"] for row in _insert(server, member, "session", batch.sessions, machine=member.machine)}
        for table, rows in (("sighting", batch.sightings), ("assignment", batch.assignments)):
            _insert(server, member, table, [row for row in rows if row["session_id"] in added])
        batches = _batches(server, member) + 1
        _remove(server, member, "machine", "id")
        _insert(server, member, "machine", [{"id": member.machine, "batches": batches}])
    with store.transaction():
        store.run("UPDATE team_membership SET batches = ? WHERE repository_id = ?", (batches, member.repository_id))
        if is_removal:
            sql = "DELETE FROM team_sent WHERE repository_id = ? AND root_id = ?"
            store.run_many(sql, [(member.repository_id, root) for root in roots])
        else:
            store.run_many(mark, [(member.repository_id, root, current.fingerprints[root]) for root in roots])


def _insert(server: Server, member: Membership, table: str, rows: list[Row], **shared: str) -> list[Row]:
    """The table's and the columns' names come from code."""
    if not rows:
        return []
    rows = [row | shared | {"repository": member.key} for row in rows]
    columns = ", ".join(rows[0])
    sql = f"""INSERT INTO ax.{table} ({columns})
        SELECT {columns} FROM json_populate_recordset(NULL::ax.{table}, %(rows)s)
        ON CONFLICT DO NOTHING {"RETURNING id" if table == "session" else ""}"""
    return server.rows(sql, rows=json.dumps(rows))
