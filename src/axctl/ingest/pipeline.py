"""Running the stages in order, and telling the stream how it goes."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field

import apsw
import msgspec

from axctl.base import clock, error_log
from axctl.base.errors import AxError, RefusedError
from axctl.ingest import ahead, lock, pool, queue, replay, stream, transcripts
from axctl.ingest.stage_list import STAGES
from axctl.sessions import linking
from axctl.sessions.mending import mend_outdated
from axctl.sessions.settle import settle
from axctl.store import cleaning, database, forgetting
from axctl.store.database import Store
from axctl.store.stages import Context, Counts, Problem, Request, Stage

Listener = Callable[[stream.Event], None]

_SECONDS_BETWEEN_PROGRESS = 0.1
_MOST_PROBLEMS_PUBLISHED = 100
_MOST_SESSIONS_PUBLISHED = 10
_SESSIONS_READ = """
    SELECT iif(is_top_level, id, parent_id) FROM session INDEXED BY session_unsettled WHERE NOT is_settled
    GROUP BY 1 ORDER BY max(ended_at) DESC"""
_LONG_RUN_MS = 1000
# The large one pays while transcripts are stored. After that, a second process needs the memory.
_SMALLER_CACHE = "PRAGMA cache_size = -24000"
# Every run links what it read and refreshes what the hooks serve, whichever stages were asked for.
_SETTLE, _BRIEFING = "spawned", "briefing"
# To redo one of these is to redo the fold.
FROM_THE_FOLD = (_SETTLE, "outcomes", "signals")


@dataclass(frozen=True)
class StageReport:
    stage: str
    status: str
    duration_ms: int
    counts: Counts
    error: str | None = None


@dataclass(frozen=True)
class Ingested:
    # completed, failed, or queued for the ingest that is running.
    status: str
    run_id: str | None = None
    duration_ms: int = 0
    stages: list[StageReport] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    holder_pid: int | None = None


def _settle(context: Context) -> Counts:
    """Bring stored rows level with today's rules, then work out what follows from them."""
    store = context.store
    with suppress(OSError):
        forgetting.remove_hook_files(store)
    redone = {"cleaned": cleaning.clean_if_outdated(store)}
    mend_outdated(store)
    redone["replayed"] = replay.replay_outdated(context)
    if not store.value("SELECT 1 FROM session WHERE NOT is_settled LIMIT 1"):
        linking.catch_up(store)
    return settle(context) | {name: count for name, count in redone.items() if count}


def all_stages(readers: pool.Readers | None = None) -> list[Stage]:
    return [*transcripts.stages(readers or pool.Readers()), Stage(_SETTLE, _settle), *STAGES]


def chosen_stages(request: Request, readers: pool.Readers | None = None) -> list[Stage]:
    stages = all_stages(readers)
    names = [stage.name for stage in stages]
    if unknown := sorted({*request.stages, *set(request.reparse) - {"all"}} - set(names)):
        raise RefusedError(f"Unknown stage {', '.join(unknown)}. The stages are: {', '.join(names)}")
    if request.reset and (request.stages or request.derive_only):
        raise RefusedError("--reset rebuilds everything, so it does not go with --stages or --derive-only")
    wanted = {*(request.stages or names), _SETTLE, _BRIEFING}
    return [stage for stage in stages if stage.name in wanted and (stage.is_derive or not request.derive_only)]


def ingest(request: Request | None = None, listener: Listener | None = None) -> Ingested:
    """Bring the graph up to date; or, while another ingest runs, leave the request for it."""
    request = request or Request()
    chosen_stages(request)
    with lock.attempt() as is_held:
        report = _run(request, listener) if is_held else None
    if not report:
        queue.add(request)
    # The queue is checked after the lock is let go, so a request that came at the last moment is not lost.
    while queue.waiting():
        with lock.attempt() as is_held:
            if not is_held:
                break
            drained = [_run(_taken(path), None if report else listener) for path in queue.waiting()]
            report = report or next(iter(drained), None)
    return report or Ingested("queued", holder_pid=lock.holder_pid())


def _taken(path: str) -> Request:
    """Another version of ax may have asked for a stage that this one lacks."""
    request = queue.take(path)
    with suppress(RefusedError):
        chosen_stages(request)
        return request
    return Request()


def _elapsed_ms(started: float) -> int:
    return round((time.monotonic() - started) * 1000)


def _run(request: Request, listener: Listener | None) -> Ingested:
    readers, started = pool.Readers(), time.monotonic()
    stages = chosen_stages(request, readers)
    stream.tidy()
    events = stream.Stream(stream.new_run_id())

    def publish(kind: str, **fields: object) -> None:
        event = events.append(kind, **fields)
        if listener:
            listener(event)

    status, reports, began_at = "failed", [], clock.now()
    problems: list[Problem] = []
    read: list[str] = []
    publish("run_started", label=request.label, stages=[stage.name for stage in stages], readers=transcripts.NAMES)
    try:
        with database.writing() as store, ExitStack() as helpers, closing(readers):
            if any(map(request.rereads, FROM_THE_FOLD)):
                replay.mark_outdated(store, store.column("SELECT id FROM session"))
            spare = None
            for index, stage in enumerate(stages):
                if stage.name == _SETTLE:
                    readers.close()
                    read = store.column(_SESSIONS_READ)
                    if _elapsed_ms(started) > _LONG_RUN_MS:
                        store.run(_SMALLER_CACHE)
                        spare = _use_spare_core(helpers, request)
                publish("stage_started", stage=stage.name)
                progress = _progress(publish, stage.name, index)
                context = Context(store, request, progress, problems)
                reports.append(_run_stage(spare.in_turn(stage) if spare else stage, context))
                publish("stage_finished", **vars(reports[-1]))
            forgetting.erase_noted_traces(store)
            _note_ending(store, request, reports, began_at)
        status = "completed" if all(report.status == "ok" for report in reports) else "failed"
    finally:
        skipped = msgspec.to_builtins(problems[:_MOST_PROBLEMS_PUBLISHED])
        sessions = {"sessions": read[:_MOST_SESSIONS_PUBLISHED], "session_count": len(read)}
        publish("run_finished", status=status, duration_ms=_elapsed_ms(started), skipped=skipped, **sessions)
    return Ingested(status, events.run_id, _elapsed_ms(started), reports, problems)


def _note_ending(store: Store, request: Request, reports: list[StageReport], began_at: str) -> None:
    """Store what `freshness` tells readers."""
    done = {report.stage for report in reports if report.status == "ok"}
    has_read_all = done >= set(transcripts.NAMES) and not request.is_partial
    has_derived_all = done >= {_SETTLE, *(stage.name for stage in STAGES if stage.is_derive)}
    error = next((report.error for report in reports if report.error), None)
    # On a full disk this fails too, and the graph then counts as unfinished by its revision.
    with suppress(apsw.FullError, apsw.IOError):
        store.run(
            """UPDATE ingest_mark SET read_at = iif(?1, ?2, read_at), error = ?4,
            revision = iif(?3, (SELECT value FROM counter WHERE name = 'revision'), revision)""",
            (has_read_all, began_at, has_derived_all, error),
        )


def _use_spare_core(helpers: ExitStack, request: Request) -> ahead.SpareCore | None:
    """The stages after reading use one core, so what they would wait for is begun on another."""
    from concurrent.futures import ThreadPoolExecutor

    from axctl.costs import prices

    pool.aside(helpers, prices.bundled)
    helpers.enter_context(ThreadPoolExecutor(1)).submit(database.checkpoint)
    if pool.has_spare_core() and not (request.stages or request.reparse or request.reset):
        with suppress(OSError):
            return ahead.SpareCore(helpers)
    return None


def _forget_mark(store: Store, stage: str) -> None:
    store.run("DELETE FROM stage_mark WHERE stage = ?", (stage,))


def _run_stage(stage: Stage, context: Context) -> StageReport:
    started, known_problems = time.monotonic(), len(context.problems)
    try:
        if context.request.rereads(stage.name):
            _forget_mark(context.store, stage.name)
        counts = stage.run(context)
    except (apsw.CorruptError, apsw.NotADBError):
        raise
    except Exception as error:  # The other stages can still do their work.
        return StageReport(stage.name, "error", _elapsed_ms(started), {}, _explained(error))
    if skipped := len(context.problems) - known_problems:
        counts["skipped"] = skipped
    return StageReport(stage.name, "ok", _elapsed_ms(started), counts)


def _explained(error: Exception) -> str:
    if isinstance(error, apsw.FullError | apsw.IOError | apsw.BusyError):
        return str(database.explained(error))
    if isinstance(error, AxError | OSError):
        return str(error)
    return f"{error!r}. This is a bug in ax; {error_log.record('ingest')} shows where."


def _progress(publish: Callable[..., None], stage: str, index: int) -> Callable[[int, int], None]:
    started = published = time.monotonic()

    def report(current: int, total: int) -> None:
        nonlocal published
        if (now := time.monotonic()) - published < _SECONDS_BETWEEN_PROGRESS:
            return
        published, rate = now, current / (now - started)
        publish(
            "stage_progress",
            stage=stage,
            stage_index=index,
            current=current,
            total=total,
            unit="bytes" if stage in transcripts.NAMES else "repositories" if stage == "git" else "sessions",
            rate_per_sec=round(rate, 1),
            eta_left_ms=round((total - current) / rate * 1000) if rate else None,
        )

    return report
