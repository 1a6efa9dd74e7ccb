"""Backing up everything that ax has stored, and putting it back."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace

import apsw

from axctl.base import clock, data_files, paths
from axctl.base.errors import AxError, NotFoundError, RefusedError
from axctl.briefing import journal
from axctl.ingest import forget, lock
from axctl.lessons.delivery import refresh_briefing
from axctl.retros import table as retros
from axctl.store import cleaning, database, forgetting, journal_events, migrations
from axctl.store.database import Store

_JOURNAL_SUFFIXES = ("-wal", "-shm")
_FILES_TABLE = data_files.BACKED_UP_FILES


@dataclass(frozen=True)
class Backup:
    path: str
    sessions: int
    retros: int
    bytes: int
    # Where a restore moved the store that it replaced.
    previous_store: str | None = None
    # The sessions in a restored backup that were forgotten after it was made.
    left_out: list[str] = field(default_factory=list)
    brought_back: list[str] = field(default_factory=list)


def _new_name(label: str) -> str:
    time = clock.now().replace(":", "").replace("-", "")[:15]
    return os.path.join(paths.data_directory("backups"), f"{label}-{time}-{os.urandom(2).hex()}.db")


def _summary(connection: apsw.Connection, path: str, previous_store: str | None = None) -> Backup:
    [(sessions, stored)] = connection.execute("SELECT (SELECT count(*) FROM session), (SELECT count(*) FROM retro)")
    return Backup(path, sessions, stored, os.path.getsize(path), previous_store)


def _other_files() -> Iterator[tuple[str, bytes]]:
    """Journals and the like: what is neither the store nor made again from it."""
    for path, entry in data_files.files():
        if entry.is_original and not path.endswith(".tmp"):
            with suppress(FileNotFoundError), open(path, "rb") as file:
                yield os.path.relpath(path, paths.data()), file.read()


def backup(path: str | None = None) -> Backup:
    if not os.path.exists(paths.store_file()) and not os.path.isdir(paths.data("inbox")):
        raise NotFoundError("There is nothing to back up yet. Run `ax ingest`.")
    path = os.path.abspath(path or _new_name("ax"))
    if os.path.lexists(path):
        raise RefusedError(f"{path} exists. Name a new file.")
    # The draft is private to its owner, and so the backup is too.
    with tempfile.NamedTemporaryFile(dir=os.path.dirname(path), suffix=".tmp") as draft, database.writing() as store:
        journal_events.store_events(store)
        retros.store_posted(store)
        store.run("VACUUM INTO ?", (draft.name,))
        with closing(apsw.Connection(draft.name)) as copy:
            with copy:
                copy.execute(f"CREATE TABLE {_FILES_TABLE} (name TEXT PRIMARY KEY, content BLOB NOT NULL)")
                copy.executemany(f"INSERT INTO {_FILES_TABLE} VALUES (?, ?)", _other_files())
            os.link(draft.name, path)
            return _summary(copy, path)


@contextmanager
def _checked_copy(path: str) -> Iterator[apsw.Connection]:
    """A private, migrated copy of a backup; the backup itself is only read."""
    if not os.path.isfile(path):
        raise NotFoundError(f"{path} is not a file")
    with tempfile.TemporaryDirectory(dir=paths.data_directory()) as folder:
        draft = os.path.join(folder, "restored.db")
        try:
            with closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as source:
                if not source.pragma("user_version") or not source.table_exists(None, "session"):
                    raise RefusedError(f"{path} is not an ax backup")
                if (version := source.pragma("user_version")) > migrations.VERSION:
                    raise RefusedError(f"{path} has format {version}, which is newer than this ax. Run `ax update`.")
                if (problem := source.execute("PRAGMA quick_check(1)").get) != "ok":
                    raise RefusedError(f"{path} is damaged: {problem}")
                source.execute("VACUUM INTO ?", (draft,))
        except (apsw.NotADBError, apsw.CorruptError) as error:
            raise RefusedError(f"{path} is not an ax backup, or is damaged: {error}") from error
        with closing(apsw.Connection(draft)) as copy:
            migrations.bring_up_to_date(copy, draft, keeps_copy=False)
            yield copy


def _set_aside() -> str | None:
    """Keep the current store. One that cannot be read is moved as it is."""
    if not os.path.exists(paths.store_file()):
        return None
    kept = _new_name("before-restore")
    try:
        return backup(kept).path
    except (AxError, apsw.CorruptError, apsw.NotADBError):
        for suffix in ("", *_JOURNAL_SUFFIXES):
            if os.path.exists(paths.store_file() + suffix):
                os.rename(paths.store_file() + suffix, kept + suffix)
        return kept


def _restore_files(copy: apsw.Connection) -> None:
    """A file that is there now may be newer, so only missing ones are written."""
    if not copy.table_exists(None, _FILES_TABLE):
        return
    for name, content in list(copy.execute(f"SELECT name, content FROM {_FILES_TABLE}")):
        path = os.path.normpath(paths.data(name))
        if path.startswith(paths.data() + os.sep) and not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            paths.replace_file(path, content)
    copy.execute(f"DROP TABLE {_FILES_TABLE}")


def _forgotten() -> set[str]:
    """A damaged store cannot say, but the markers for the hooks can."""
    with suppress(AxError, apsw.Error), database.reading() as store:
        return set(store.column("SELECT id FROM forgotten"))
    return set(map(os.path.basename, paths.files_in("forgotten")))


def _held(connection: apsw.Connection, forgotten: set[str]) -> list[str]:
    ids = (one for (one,) in connection.execute("SELECT id FROM session ORDER BY id"))
    return [one for one in ids if one in forgotten or journal.file_name(one) in forgotten]


def _leave_out(copy: apsw.Connection, forgotten: set[str]) -> None:
    store = Store(copy)
    if held := _held(copy, forgotten):
        forget.remove(store, forgetting.with_subagents(store, held))
    store.run("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", (json.dumps(sorted(forgotten)),))
    if copy.table_exists(None, _FILES_TABLE):
        journals = set(map(journal.file_name, store.column("SELECT id FROM forgotten")))
        names = store.column(f"SELECT name FROM {_FILES_TABLE} WHERE name GLOB 'journal/*'")
        gone = [(name,) for name in names if os.path.basename(name).partition(".")[0] in journals]
        store.run_many(f"DELETE FROM {_FILES_TABLE} WHERE name = ?", gone)
    if held:
        forgetting.erase_traces(store)


def holding_forgotten() -> list[str]:
    """Those of the backups in the data directory. One that cannot be read is passed over."""
    forgotten, found = _forgotten(), []
    for path in data_files.backups():
        with suppress(apsw.Error), closing(apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)) as connection:
            found += [path] if _held(connection, forgotten) else []
    return found


def clean(backups: list[str]) -> None:
    """Each is replaced by a copy in today's format, without the forgotten sessions."""
    for path in backups:
        with _checked_copy(path) as copy:
            _leave_out(copy, _forgotten())
            copy.execute("VACUUM INTO ?", (draft := f"{copy.filename}.clean",))
            os.chmod(draft, 0o600)
            shutil.move(draft, path)
        for suffix in _JOURNAL_SUFFIXES:
            paths.remove(path + suffix)


def restore(path: str, *, with_forgotten: bool = False) -> Backup:
    with _checked_copy(path) as copy, lock.attempt() as is_held:
        if not is_held:
            raise AxError(f"An ingest is running (pid {lock.holder_pid()}). Restore when it has finished.")
        forgotten = _forgotten()
        held = _held(copy, forgotten)
        _leave_out(copy, forgotten - {*held, *map(journal.file_name, held)} if with_forgotten else forgotten)
        previous = _set_aside()
        _restore_files(copy)
        with database.writing() as store:
            # One transaction, so open readers see the old graph or the new.
            with store.connection.backup("main", copy, "main") as transfer:
                transfer.step()
            for marker in paths.files_in("forgotten"):
                paths.remove(marker)
            forgetting.remove_hook_files(store)
            cleaning.clean_if_outdated(store)
            forgetting.erase_noted_traces(store)
            refresh_briefing(store)
            done = _summary(store.connection, path, previous)
    return replace(done, brought_back=held) if with_forgotten else replace(done, left_out=held)
