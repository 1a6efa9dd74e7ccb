"""The graph as one file per table, for DuckDB, Spark or a warehouse."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import IO, Any

import msgspec

from axctl.base.errors import RefusedError
from axctl.store.database import Store

# Evidence and judgments, without ingest's bookkeeping or a fork's copied history. `usage_cost` is `usage`, priced.
TABLES = (
    "repository checkout session turn tool_call file_use usage_cost plan compaction hook_run pull_request mistake "
    "git_commit commit_file produced skill skill_invocation skill_role skill_decision agent insight friction "
    "fix_chain skill_candidate verification_gap classifier_result retro lesson lesson_hit decision experiment "
    "opportunity checkpoint delivery trial_assignment"
).split()
_INTERNAL_COLUMNS = ("row", "copied", "is_settled", "revision")
_ROWS_AT_ONCE = 5_000


@dataclass(frozen=True)
class Exported:
    table: str
    path: str
    rows: int


def export(store: Store, directory: str, format: str, tables: Sequence[str] = (), *, force: bool) -> list[Exported]:
    if unknown := [table for table in tables if table not in TABLES]:
        raise RefusedError(f"There is no table {unknown[0]}. The tables are: {', '.join(TABLES)}")
    if format == "parquet" and not find_spec("pyarrow"):
        raise RefusedError("Parquet needs pyarrow: install ax-retro[parquet], or use --format=jsonl.")
    targets = {table: os.path.join(directory, f"{table}.{format}") for table in tables or TABLES}
    if not force and (taken := next(filter(os.path.lexists, targets.values()), None)):
        raise RefusedError(f"{taken} already exists. --force replaces it.")
    os.makedirs(directory, mode=0o700, exist_ok=True)
    # One snapshot, so that the files agree with each other while an ingest writes.
    store.run("BEGIN")
    try:
        return [Exported(table, path, _write(store, table, path, format)) for table, path in targets.items()]
    finally:
        store.run("ROLLBACK")


def _write(store: Store, table: str, path: str, format: str) -> int:
    """A file appears whole or not at all, and only its owner can read it: it may hold every prompt."""
    declared = store.rows("SELECT name, type FROM pragma_table_info(?)", (table,))
    columns = {name: kind for name, kind in declared if name not in _INTERNAL_COLUMNS}
    partial = f"{path}.{os.getpid()}.partial"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            count = (_parquet if format == "parquet" else _jsonl)(store, table, columns, file)
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)
    return count


def _batches(store: Store, table: str, expressions: list[str]) -> Iterator[list[Any]]:
    rows = store.connection.execute(f"SELECT {', '.join(expressions)} FROM {table}")
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        yield batch


def _jsonl(store: Store, table: str, columns: dict[str, str], file: IO[bytes]) -> int:
    count, encoder = 0, msgspec.json.Encoder()
    for batch in _batches(store, table, [f'"{name}"' for name in columns]):
        file.write(encoder.encode_lines([dict(zip(columns, row, strict=True)) for row in batch]))
        count += len(batch)
    return count


def _parquet(store: Store, table: str, columns: dict[str, str], file: IO[bytes]) -> int:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    types = {"INTEGER": pyarrow.int64(), "REAL": pyarrow.float64(), "TEXT": pyarrow.string()}
    kinds = {name: kind if kind in types else _kind_of_values(store, table, name) for name, kind in columns.items()}
    schema, count = pyarrow.schema({name: types[kind] for name, kind in kinds.items()}), 0
    with ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in _batches(store, table, [f'CAST("{name}" AS {kind})' for name, kind in kinds.items()]):
            writer.write_batch(pyarrow.record_batch(list(zip(*batch, strict=True)), schema=schema))
            count += len(batch)
    return count


def _kind_of_values(store: Store, table: str, column: str) -> str:
    """A view's computed column declares no type. By luck of the alphabet, the widest type is the greatest."""
    widest = store.value(f'SELECT max(typeof("{column}")) FROM {table} WHERE "{column}" NOT NULL')
    return "REAL" if column.endswith("_usd") else str(widest or "text").upper()
