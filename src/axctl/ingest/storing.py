"""Reading the units that changed, and storing each with its read position."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy

import msgspec

from axctl.base.records import Session
from axctl.harnesses.reading.source import Cursor, Reading, Unit
from axctl.ingest import replay
from axctl.ingest.fold import Fold
from axctl.ingest.fold_version import parser_version
from axctl.ingest.pool import Readers
from axctl.ingest.reader import Job, Result
from axctl.retros.saving import save_authored
from axctl.sessions import numbering
from axctl.store import evidence, forgetting, search_index
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Problem

# Results gather this long before they are committed, which keeps other writers' waits short.
_SECONDS_PER_BATCH = 0.5
_BYTES_PER_BATCH = 40 * 2**20
_SHORTEST_UNIQUE_ID = 12


def _job(store: Store, unit: Unit, *, from_start: bool) -> Job:
    sql = "SELECT parser_version, cursor, folds FROM unit WHERE source = ? AND key = ?"
    for version, packed, folds in store.rows(sql, (unit.source, unit.key)):
        cursor = msgspec.msgpack.decode(packed, type=Cursor)
        if not from_start and version == parser_version(unit.source):
            with suppress(msgspec.DecodeError):
                return Job(unit, cursor, msgspec.msgpack.decode(folds, type=dict[str, Fold]))
        return Job(unit, msgspec.structs.replace(cursor, state=b""))
    return Job(unit)


def _jobs(context: Context, stage: str, unread: list[Unit]) -> Iterator[Job]:
    # Largest first, so that no worker is left alone with a long file at the end.
    for unit in sorted(unread, key=lambda unit: -unit.size):
        yield _job(context.store, unit, from_start=context.request.rereads(stage))


def _upcoming(context: Context, later: Iterable[tuple[str, list[Unit]]]) -> Iterator[Job]:
    for stage, unread in later:
        with suppress(Exception):  # That stage will meet the error itself, and report it.
            yield from _jobs(context, stage, unread)


def read_and_store(
    context: Context, readers: Readers, stage: str, unread: list[Unit], later: Iterable[tuple[str, list[Unit]]]
) -> Counts:
    """`later` gives the units that each later stage will most likely have, for workers that would else be idle."""
    store, jobs, counts = context.store, deque(_jobs(context, stage, unread)), Counter(read=0)
    total, done = sum(job.unit.size for job in jobs), 0
    for batch in _batches(readers.results(jobs, _upcoming(context, later)), jobs):
        with store.transaction():
            for result in batch:
                if result.reading:
                    _store(store, result, result.reading)
            search_index.index_pending(store)
        for result in batch:
            unit, reading = result.unit, result.reading
            if not reading:
                context.problems.append(Problem(unit.path, None, result.error or ""))
                continue
            context.problems.extend(Problem(unit.path, skip.line, skip.reason) for skip in reading.skipped)
            counts["turns"] += sum(len(facts.turns) for facts in reading.sessions)
            counts["tool_calls"] += sum(len(facts.calls) for facts in reading.sessions)
            if reading.unknown_records:
                counts["unknown_records"] += reading.unknown_records
            if not reading.has_more:
                counts["read"] += 1
                done += unit.size
        context.progress(done, total)
    return dict(counts)


def _batches(results: Iterator[Result], jobs: deque[Job]) -> Iterator[list[Result]]:
    """Group results into transactions, and queue the rest of each long file."""
    batch: list[Result] = []
    size, started = 0, time.monotonic()
    for result in results:
        if result.reading and result.reading.has_more:
            jobs.appendleft(Job(result.unit, result.reading.cursor, deepcopy(result.folds)))
        batch.append(result)
        size += min(result.unit.size, _BYTES_PER_BATCH // 2)
        if size >= _BYTES_PER_BATCH or time.monotonic() - started > _SECONDS_PER_BATCH:
            yield batch
            batch, size, started = [], 0, time.monotonic()
    if batch:
        yield batch


def _stored_id(store: Store, session: Session) -> str:
    """Some releases give subagents ids so short that two parents can draw the same one."""
    if session.relation != "subagent" or len(session.id) >= _SHORTEST_UNIQUE_ID:
        return session.id
    qualified = f"{session.id}@{session.parent_id}"
    sql = "SELECT ?1 IN forgotten OR EXISTS (SELECT 1 FROM session WHERE id = ?1 OR (id = ?2 AND parent_id != ?3))"
    return qualified if store.value(sql, (qualified, session.id, session.parent_id)) else session.id


def _is_forgotten(store: Store, session: Session) -> bool:
    if session.relation == "subagent":
        store.run("INSERT OR IGNORE INTO forgotten SELECT ? WHERE ? IN forgotten", (session.id, session.parent_id))
    return bool(store.value("SELECT ? IN forgotten", (session.id,)))


def _store(store: Store, result: Result, reading: Reading) -> None:
    unit, cursor, folds = result.unit, reading.cursor, result.folds
    name = (unit.source, unit.key)
    was_cut = reading.was_cut or bool(store.value("SELECT was_cut FROM unit WHERE source = ? AND key = ?", name))
    stored_ids = {}
    for facts in reading.sessions:
        session, tally = facts.session, result.folds[facts.session.id].tally
        stored_ids[session.id] = _stored_id(store, session)
        session.id = stored_ids[session.id]
        if _is_forgotten(store, session):
            cursor, folds = msgspec.structs.replace(cursor, state=b""), {}  # They hold some of its text.
            continue
        holders = store.rows("SELECT source, key FROM unit_session WHERE session_id = ?", (session.id,))
        is_whole = not was_cut and not reading.resumed and holders in ([], [name])
        if was_cut:
            numbering.continue_archive(store, facts)
        elif is_whole and holders:
            # Only a whole file that is the session's one source may replace what is stored.
            evidence.clear(store, session.id)
        evidence.write(store, facts)
        if is_whole:
            store.run("UPDATE session SET folded_by = ? WHERE id = ?", (replay.rules(), session.id))
        store.run("INSERT OR IGNORE INTO unit_session VALUES (?, ?, ?)", (session.id, *name))
        store.run(
            "UPDATE session SET tally = ?1 WHERE id = ?2 AND coalesce(tally ->> 'turns', 0) <= ?3",
            (msgspec.json.encode(tally).decode(), session.id, tally.turns),
        )
    if reading.titles:
        evidence.write_titles(store, reading.titles, is_correction=reading.was_edited)
    if reading.was_edited:
        forgetting.note_edited(store, list(stored_ids.values()))
    for retro in result.retros:
        retro.session_id = stored_ids[retro.session_id]
        save_authored(store, retro)
    stamp = "" if reading.has_more else unit.stamp
    packed = map(msgspec.msgpack.encode, (cursor, folds))
    store.run(
        "INSERT OR REPLACE INTO unit VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*name, unit.path, stamp, parser_version(unit.source), was_cut, *packed),
    )
