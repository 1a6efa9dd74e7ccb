"""The part of the graph that a question is about, and the SQL that keeps to it."""

import json
from dataclasses import dataclass
from typing import Any

from axctl.base.errors import RefusedError
from axctl.base.period import ALL_TIME, Period
from axctl.store.database import Store
from axctl.store.lookup import project_repositories, repository_here


@dataclass(frozen=True)
class Scope:
    period: Period = ALL_TIME
    # None for every repository.
    repository_ids: tuple[str, ...] | None = None
    source: str | None = None

    def __bool__(self) -> bool:
        return bool(self.period or self.source) or self.repository_ids is not None

    def has_repository(self, repository_id: str | None) -> bool:
        return self.repository_ids is None or repository_id in self.repository_ids

    @property
    def parameters(self) -> dict[str, Any]:
        """What the conditions below bind."""
        repositories = None if self.repository_ids is None else json.dumps(self.repository_ids)
        return {**self.period.parameters, "repositories": repositories, "source": self.source}


EVERYTHING = Scope()


def of_repository(repository_id: str | None, period: Period = ALL_TIME) -> Scope:
    return Scope(period, (repository_id,) if repository_id else None)


def chosen_repositories(store: Store, project: str | None, *, here: bool = False) -> tuple[str, ...] | None:
    """What `--project` or `--here` selects; None for every repository."""
    if project and here:
        raise RefusedError("Give --project or --here, not both")
    return tuple(project_repositories(store, project)) if project else (repository_here(store),) if here else None


def during(ts: str = "ts", until: str | None = None) -> str:
    """A moment is in the period; or, with `until`, a span overlaps it."""
    return f"(:after IS NULL OR {until or ts} >= :after) AND (:before IS NULL OR {ts} < :before)"


def in_repositories(column: str = "repository_id") -> str:
    return f"(:repositories IS NULL OR {column} IN (SELECT value FROM json_each(:repositories)))"


# For the table `session`: its repository and harness, whatever its times.
SESSION_CHOSEN = f"{in_repositories('session.repository_id')} AND (:source IS NULL OR session.source = :source)"
SESSION_IN_SCOPE = f"{SESSION_CHOSEN} AND {during('session.started_at', 'session.ended_at')}"


def in_scope(table: str) -> str:
    """For a table whose rows have a `session_id` and a `ts`."""
    sessions = f"{table}.session_id IN (SELECT id FROM session WHERE {SESSION_CHOSEN})"
    return f"{during(f'{table}.ts')} AND (coalesce(:repositories, :source) IS NULL OR {sessions})"
