"""Opening the graph, and running bound SQL on it."""

import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Self, TypeVar

import apsw

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.store import migrations

T = TypeVar("T")
Parameters = Sequence[Any] | Mapping[str, Any]

_WRITE_WAIT_MS = 60_000
_CANNOT_WRITE = (apsw.ReadOnlyError, apsw.CantOpenError, apsw.FullError, apsw.IOError)
# SQLite takes a switch by its address.
_ON = array("i", [1])
# Ids are hashes, so every batch touches pages all over the indexes. A large cache and rare checkpoints pay for that.
_SETTINGS = """
    PRAGMA page_size = 8192; PRAGMA cache_size = -64000; PRAGMA temp_store = MEMORY; PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 12000; PRAGMA journal_size_limit = 8000000"""


class Store:
    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection
        connection.create_scalar_function("folded", _folded, 1, deterministic=True)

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
    path = paths.store_file()
    try:
        store = _open(path if os.path.exists(path) else ":memory:")
    except AxError as error:
        if not isinstance(error.__cause__, _CANNOT_WRITE):
            raise
        store = _open_untouched(path, error)
    store.run("PRAGMA query_only = ON")
    return store


def writing() -> Store:
    paths.data_directory()
    return _open(paths.store_file())


def earlier_stores() -> Iterator[Store]:
    """The copies from before each migration, in their own formats. A damaged one is of no use, and goes."""
    from axctl.base import data_files

    for path in data_files.earlier_stores():
        with Store(apsw.Connection(path)) as store:
            with suppress(apsw.CorruptError, apsw.NotADBError):
                if store.value("PRAGMA quick_check(1)") == "ok" and store.value("PRAGMA user_version"):
                    yield store
                    continue
            paths.remove(path)


def checkpoint() -> None:
    """Move the write-ahead log into the store, without holding up anyone who uses it."""
    with writing() as store:
        store.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)


def _open(path: str) -> Store:
    with ExitStack() as on_failure:
        try:
            connection = on_failure.enter_context(closing(apsw.Connection(path)))
            # A sandbox that may not write here can still read the store, as long as the log's two files exist.
            connection.file_control("main", apsw.SQLITE_FCNTL_PERSIST_WAL, _ON.buffer_info()[0])
            connection.set_busy_timeout(_WRITE_WAIT_MS)
            connection.execute(_SETTINGS).fetchall()
            migrations.bring_up_to_date(connection, path)
        except apsw.Error as error:
            raise explained(error) from error
        on_failure.pop_all()
    return Store(connection)


def _open_untouched(path: str, cause: AxError) -> Store:
    """Where nothing can be written, and the store lacks its log's files or needs migrating."""
    from urllib.parse import quote

    # With an empty log nobody is writing, and the store is whole by itself.
    is_whole = not os.path.exists(f"{path}-wal") or not os.path.getsize(f"{path}-wal")
    try:
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        connection = apsw.Connection(f"file:{quote(os.fsencode(path))}?immutable={int(is_whole)}", flags)
        if connection.pragma("user_version") != migrations.VERSION:
            stored, connection = connection, apsw.Connection(":memory:")
            with closing(stored), connection.backup("main", stored, "main") as transfer:
                transfer.step()
            migrations.bring_up_to_date(connection, path, keeps_copy=False)
        connection.execute("PRAGMA temp_store = MEMORY")
    except apsw.Error:
        raise cause from cause.__cause__
    return Store(connection)


def _folded(*values: Any) -> str | None:
    from axctl.base.search import folded

    return None if values[0] is None else folded(values[0].decode(errors="replace"))


def holds(text: str, part: str) -> str:
    """SQL for whether a text holds another, as people search. JSON may give text that is no UTF-8, hence the bytes."""
    return f"instr(folded(CAST({text} AS BLOB)), folded(CAST({part} AS BLOB)))"


def explained(error: apsw.Error) -> AxError:
    """A database error, in words that say what to do."""
    advice = ""
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        advice = " It was left as it is. Use `ax restore <backup>`, or move it away and run `ax ingest`."
    elif isinstance(error, apsw.FullError | apsw.IOError):
        advice = " If the disk is full, free some space and try again; finished work is kept."
    elif isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError):
        advice = " This command writes there, so it cannot run inside a sandbox that allows only reading."
    return AxError(f"The store {paths.store_file()} cannot be used: {error}.{advice}")
