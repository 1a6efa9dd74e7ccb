"""What an ingest is asked to do, and the contract between the pipeline and a stage."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from msgspec import Struct

from axctl.store import marks
from axctl.store.database import Store


class Request(Struct, frozen=True):
    since_days: int | None = None
    # Empty means every stage.
    stages: tuple[str, ...] = ()
    derive_only: bool = False
    reset: bool = False
    # Stages whose unchanged input is read again; may hold `all`.
    reparse: tuple[str, ...] = ()
    # Only sessions of the repository that holds this directory.
    directory: str | None = None
    label: str = "cli"
    # Only transcripts that may have a record from `after` until `before`.
    after: str | None = None
    before: str | None = None

    @property
    def is_partial(self) -> bool:
        return bool(self.since_days or self.directory or self.after or self.before)

    def rereads(self, stage: str) -> bool:
        return self.reset or stage in self.reparse or "all" in self.reparse


class Problem(Struct):
    """Input that was skipped."""

    path: str
    line: int | None
    reason: str


class Context(NamedTuple):
    store: Store
    request: Request
    # Takes the work done and the total.
    progress: Callable[[int, int], None]
    problems: list[Problem]


Counts = dict[str, int]


class Stage(NamedTuple):
    name: str
    run: Callable[[Context], Counts]
    # It reads only the graph.
    is_derive: bool = True


# In the SQL of a refresh, the sessions being refreshed.
CHANGED = "(SELECT value FROM json_each(:sessions))"
_SESSIONS_PER_TRANSACTION = 200


def refresh_changed(
    context: Context, stage: str, version: int, refresh: Callable[[Store, dict[str, str]], int], *, locks: bool = True
) -> int:
    """Call `refresh` with the parameters of `CHANGED` for what is new to a stage, and add up what it gives.

    Without `locks` it opens its own transaction, so that another stage can write while it works.
    """
    store, total = context.store, 0
    with marks.changed_sessions(store, stage, version) as changed:
        for start in range(0, len(changed), _SESSIONS_PER_TRANSACTION):
            chunk = changed[start : start + _SESSIONS_PER_TRANSACTION]
            with store.transaction() if locks else nullcontext():
                total += refresh(store, {"sessions": json.dumps(chunk)})
            context.progress(start + len(chunk), len(changed))
    return total
