"""Which transcripts belong to one repository, or to one period."""

import os
from functools import cache

from axctl.base import git, paths
from axctl.base.errors import RefusedError
from axctl.harnesses.reading.lines import first_directory, time_span
from axctl.harnesses.reading.source import Unit
from axctl.store.database import Store


def checkout_of(directory: str) -> str:
    if not (root := paths.checkout_root(directory)):
        raise RefusedError(f"{directory} is not inside a git repository")
    return root


def in_period(units: list[Unit], after: str | None, before: str | None) -> list[Unit]:
    """By the times at each end of a file, since copying it changes its date. One that shows none is kept."""
    spans = ((unit, time_span(unit.path)) for unit in units)
    return [unit for unit, span in spans if not span or (span[1] >= (after or "") and span[0] < (before or "~"))]


def _directory(store: Store, unit: Unit) -> str | None:
    """Where a unit's session ran, by the cheapest means that tells."""
    sql = """SELECT cwd FROM unit_session JOIN session ON id = session_id
        WHERE unit_session.source = ? AND key = ? AND cwd NOT NULL ORDER BY relation IS 'subagent'"""
    found: str | None = unit.directory or store.value(sql, (unit.source, unit.key)) or first_directory(unit.path)
    if found:
        return found
    from axctl.ingest.reader import Job, read

    if not (reading := read(Job(unit)).reading):
        return None
    return next((facts.session.cwd for facts in reading.sessions), None)


def in_repository(store: Store, units: list[Unit], directory: str) -> list[Unit]:
    """The units whose session ran in any checkout or worktree of the repository that holds a directory."""
    if not units:
        return units
    identity = git.identify(root := checkout_of(directory))
    # The graph also knows the checkouts that have since been deleted.
    sql = "SELECT path FROM checkout WHERE repository_id = (SELECT repository_id FROM checkout WHERE path = ?)"
    known = {root, *store.column(sql, (root,))}

    @cache
    def is_inside(path: str) -> bool:
        for above in paths.ancestors(os.path.realpath(path)):
            if above in known:
                return True
            if os.path.exists(os.path.join(above, ".git")):
                return is_same_repository(above)
        return False

    @cache
    def is_same_repository(checkout: str) -> bool:
        other = git.identify(checkout)
        return other.names[0] == identity.names[0] or other.shared_directory == identity.shared_directory

    return [unit for unit in units if (path := _directory(store, unit)) and os.path.isabs(path) and is_inside(path)]
