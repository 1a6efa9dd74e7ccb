"""Cursor: the editor's database, the CLI's databases, and the transcripts that both write."""

from collections.abc import Iterator

from axctl.harnesses.cursor import cli, editor, transcripts
from axctl.harnesses.reading.source import Cursor, Reading, Source, Unit

# Each store's index is its rank: a conversation that several hold is read from the last.
_STORES = (transcripts, cli, editor)


def discover() -> Iterator[Unit]:
    found: dict[str, Unit] = {}
    for rank, store in enumerate(_STORES):
        for unit in store.discover():
            unit.rank = rank
            if poorer := found.get(unit.key):
                unit.hints = poorer.hints | unit.hints
                unit.stamp += f"/{sorted(unit.hints.items())}"
            found[unit.key] = unit
    return iter(found.values())


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    reading: Reading = _STORES[unit.rank].read(unit).reading(cursor)
    return reading


SOURCE = Source("cursor", 3, discover, read)
