"""What an ingest is asked to do, and the contract between the pipeline and a stage."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from axctl.store.database import Store

if TYPE_CHECKING:
    from axctl.ingest.pool import Readers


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
    readers: "Readers"


Counts = dict[str, int]


class Stage(NamedTuple):
    name: str
    run: Callable[[Context], Counts]
    # Stages that come first when they run at all. Transcripts are always read before any other stage.
    after: tuple[str, ...] = ()
    # It reads only the graph.
    is_derive: bool = True
