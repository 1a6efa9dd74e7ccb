"""The retros of past sessions."""

from dataclasses import dataclass

from axctl.base.records import Retro
from axctl.briefing import files as briefing
from axctl.retros import table as retros
from axctl.store.database import Store
from axctl.store.repositories import known_places
from axctl.store.scope import EVERYTHING, Scope


@dataclass(frozen=True)
class Retros:
    retros: list[Retro]
    total_count: int | None = None


def list_retros(store: Store, scope: Scope = EVERYTHING, *, authored_only: bool = False, limit: int = 20) -> Retros:
    """Newest first, with those that hooks have posted since the last ingest."""
    found = [
        retro
        for retro in retros.all_current(store, authored_only=authored_only)
        if scope.period.holds(retro.created_at)
    ]
    if scope.repository_ids:
        owners, places = dict(store.rows("SELECT id, repository_id FROM session")), known_places(store)
        found = [
            retro
            for retro in found
            if scope.has_repository(
                owners.get(retro.session_id) or (retro.cwd and briefing.place_of(retro.cwd, places))
            )
        ]
    return Retros(found[:limit], len(found))
