"""The retros of past sessions."""

from dataclasses import dataclass

from axctl.base import clock
from axctl.base.records import Retro
from axctl.briefing import files as briefing
from axctl.retros import table as retros
from axctl.store.database import Store
from axctl.store.repositories import known_places


@dataclass(frozen=True)
class Retros:
    retros: list[Retro]


def list_retros(
    store: Store, *, repository_id: str | None = None, since_days: int | None = None, limit: int = 20
) -> Retros:
    """Newest first, with those that hooks have posted since the last ingest."""
    oldest = clock.days_ago(since_days) if since_days else ""
    found = [retro for retro in retros.all_current(store) if retro.created_at >= oldest]
    if repository_id:
        owners, places = dict(store.rows("SELECT id, repository_id FROM session")), known_places(store)
        found = [
            retro
            for retro in found
            if repository_id == (owners.get(retro.session_id) or (retro.cwd and briefing.place_of(retro.cwd, places)))
        ]
    return Retros(found[:limit])
