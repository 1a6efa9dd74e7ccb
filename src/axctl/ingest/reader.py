"""Reading and enriching one unit. This is what worker processes run."""

import msgspec
from msgspec import Struct

from axctl.base.records import Retro
from axctl.harnesses import source
from axctl.harnesses.reading.source import Cursor, Reading, Unit
from axctl.ingest.fold import Fold


class Job(Struct):
    unit: Unit
    cursor: Cursor | None = None
    folds: dict[str, Fold] = {}


class Result(Struct):
    unit: Unit
    reading: Reading | None = None
    folds: dict[str, Fold] = {}
    retros: list[Retro] = []
    # Why there is no reading.
    error: str | None = None


def read(job: Job) -> Result:
    if job.unit.problem:
        return Result(job.unit, error=job.unit.problem)
    try:
        reading = source(job.unit.source).read(job.unit, job.cursor)
        folds = job.folds if reading.resumed else {}
        retros = [
            retro for facts in reading.sessions for retro in folds.setdefault(facts.session.id, Fold()).add(facts)
        ]
    except Exception as error:  # One unreadable unit must not cost the others.
        return Result(job.unit, error=getattr(error, "strerror", None) or f"{type(error).__name__}: {error}")
    return Result(job.unit, reading, folds, retros)


def read_packed(job: bytes) -> bytes:
    return msgspec.msgpack.encode(read(msgspec.msgpack.decode(job, type=Job)))
