"""Opening the graph, and running bound SQL on it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import apsw

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.store import migrations

T = TypeVar("T")
Parameters = Sequence[Any] | Mapping[str, Any]

_WRITE_WAIT_MS = 60_000
# Ids are hashes, so every batch touches pages all over the indexes. A large cache and rare checkpoints pay for that.
_SETTINGS = """
    PRAGMA page_size = 8192; PRAGMA cache_size = -64000; PRAGMA temp_store = MEMORY; PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 12000; PRAGMA journal_size_limit = 8000000"""


class Store:
    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def rows(self, sql: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
        return list(self.connection.execute(sql, _bindings(parameters)))

    def each(self, sql: str, parameters: Parameters = ()) -> Iterator[tuple[Any, ...]]:
        """Rows one at a time, for a caller that may stop early."""
        return self.connection.execute(sql, _bindings(parameters))

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row; None when there is no row."""
        return next(iter(self.column(sql, parameters)), None)

    def all(self, shape: Callable[..., T], sql: str, parameters: Parameters = ()) -> list[T]:
        """One `shape` per row, built from the columns by name."""
        cursor = self.connection.execute(sql, _bindings(parameters))
        try:
            names = [name for name, _ in cursor.get_description()]
        except apsw.ExecutionCompleteError:
            return []
        return [shape(**dict(zip(names, row, strict=True))) for row in cursor]

    def dicts(self, sql: str, parameters: Parameters = ()) -> list[dict[str, Any]]:
        return self.all(dict, sql, parameters)

    def one(self, shape: Callable[..., T], sql: str, parameters: Parameters = ()) -> T | None:
        return next(iter(self.all(shape, sql, parameters)), None)

    def run(self, sql: str, parameters: Parameters = ()) -> int:
        """Run a statement, and give the number of rows that it changed."""
        self.rows(sql, parameters)
        return self.connection.changes()

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. It takes the write lock at once, so it never fails halfway for want of it."""
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.connection.execute("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.connection.execute("ROLLBACK")


def _bindings(parameters: Parameters) -> Any:
    return parameters or None


def reading() -> Store:
    """The graph, for queries. Before the first ingest it is an empty one, and no file is made."""
    store = _open(paths.store_file() if os.path.exists(paths.store_file()) else ":memory:")
    store.run("PRAGMA query_only = ON")
    return store


def writing() -> Store:
    paths.data_directory()
    return _open(paths.store_file())


def checkpoint() -> None:
    """Move the write-ahead log into the store, without holding up anyone who uses it."""
    with writing() as store:
        store.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)


def _open(path: str) -> Store:
    try:
        connection = apsw.Connection(path)
        connection.set_busy_timeout(_WRITE_WAIT_MS)
        connection.execute(_SETTINGS).fetchall()
        migrations.bring_up_to_date(connection, path)
    except apsw.Error as error:
        raise explained(error) from error
    return Store(connection)


def explained(error: apsw.Error) -> AxError:
    """A database error, in words that say what to do."""
    advice = ""
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        advice = " It was left as it is. Use `ax restore <backup>`, or move it away and run `ax ingest`."
    elif isinstance(error, apsw.FullError):
        advice = " Free some space and try again; finished work is kept."
    return AxError(f"The store {paths.store_file()} cannot be used: {error}.{advice}")
