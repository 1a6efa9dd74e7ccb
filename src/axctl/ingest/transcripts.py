"""The stages that read transcripts: find what changed, and have it read and stored."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from axctl import harnesses
from axctl.base import clock
from axctl.harnesses import HARNESSES, source
from axctl.harnesses.reading.source import Unit
from axctl.ingest.fold_version import same_reader
from axctl.ingest.pool import Readers
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Request, Stage

# As one string, which takes half the time of a row for each.
_CURRENT = """
    SELECT group_concat(concat_ws(char(31), key, stamp, path), char(30)) FROM unit
    WHERE source = ? AND parser_version BETWEEN ? AND ?"""
SUBAGENTS = "subagents"
NAMES = (*HARNESSES, SUBAGENTS)


def stages(readers: Readers) -> list[Stage]:
    listed = cache(Listing)
    return [Stage(name, partial(_run, name, readers, listed), is_derive=False) for name in NAMES]


def _harness(stage: str) -> str:
    return next(one.name for one in harnesses.every() if one.has_subagent_stage) if stage == SUBAGENTS else stage


class Listing:
    """The units of each stage. Subagents are among their harness's files, which are listed once for both."""

    def __init__(self, store: Store, request: Request) -> None:
        self._store, self._request = store, request
        self._discovered: dict[str, list[Unit]] = {}
        self._current: dict[str, set[str]] = {}

    def units(self, stage: str) -> list[Unit]:
        harness, request = _harness(stage), self._request
        if harness not in self._discovered:
            self._discovered[harness] = list(source(harness).discover())
        found = self._discovered[harness]
        if harnesses.harness(harness).has_subagent_stage:
            wanted = stage == SUBAGENTS
            found = [unit for unit in found if unit.is_subagent == wanted]
        if request.since_days:
            oldest = clock.parse(clock.days_ago(request.since_days)).timestamp()
            found = [unit for unit in found if unit.modified is None or unit.modified >= oldest]
        if not request.is_partial:
            return found
        from axctl.ingest.here import in_period, in_repository

        if request.after or request.before:
            found = in_period(found, request.after, request.before)
        return in_repository(self._store, found, request.directory) if request.directory else found

    def pending(self, stage: str, found: list[Unit]) -> list[Unit]:
        if self._request.rereads(stage) or not found:
            return found
        if (harness := _harness(stage)) not in self._current:
            # A newer fold is no reason to read again, because it is replayed over the stored rows.
            listed = self._store.value(_CURRENT, (harness, *same_reader(harness)))
            self._current[harness] = set((listed or "").split("\x1e"))
        current = self._current[harness]
        return [unit for unit in found if f"{unit.key}\x1f{unit.stamp}\x1f{unit.path}" not in current]

    def unread(self) -> list[Unit]:
        return [unit for stage in NAMES for unit in self.pending(stage, self.units(stage))]


def _later(stage: str, request: Request, listing: Listing) -> Iterator[tuple[str, list[Unit]]]:
    for later in NAMES[NAMES.index(stage) + 1 :]:
        if later in (request.stages or NAMES):
            with suppress(Exception):  # That stage will meet the error itself, and report it.
                yield later, listing.pending(later, listing.units(later))


def _run(stage: str, readers: Readers, listed: Callable[[Store, Request], Listing], context: Context) -> Counts:
    listing = listed(context.store, context.request)
    found = listing.units(stage)
    counts = {"files": len(found), "read": 0}
    if unread := listing.pending(stage, found):
        # An ingest with nothing new is spared all the rules of reading.
        from axctl.ingest.storing import read_and_store

        counts |= read_and_store(context, readers, stage, unread, _later(stage, context.request, listing))
    return counts
