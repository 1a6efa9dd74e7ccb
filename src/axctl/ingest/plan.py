"""What an ingest would read, without writing anything."""

from dataclasses import dataclass

from axctl.ingest import transcripts
from axctl.ingest.pipeline import chosen_stages
from axctl.store.database import Store
from axctl.store.stages import Request

# A cautious figure for two cores; see docs/performance.md.
_BYTES_PER_SECOND = 60e6


@dataclass(frozen=True)
class SourcePlan:
    source: str
    files: int
    bytes: int
    pending_files: int
    pending_bytes: int
    estimated_seconds: float


def plan(store: Store, request: Request) -> list[SourcePlan]:
    chosen, plans = {stage.name for stage in chosen_stages(request)}, []
    listing = transcripts.Listing(store, request)
    for name in transcripts.NAMES:
        if name in chosen:
            found = listing.units(name)
            todo = listing.pending(name, found)
            size, unread = sum(unit.size for unit in found), sum(unit.size for unit in todo)
            plans.append(SourcePlan(name, len(found), size, len(todo), unread, round(unread / _BYTES_PER_SECOND, 1)))
    return plans
