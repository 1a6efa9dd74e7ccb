"""Deriving again on request."""

from dataclasses import dataclass

from axctl.base.errors import AxError
from axctl.base.period import Period
from axctl.ingest import pipeline, replay
from axctl.ingest.stage_list import STAGES
from axctl.insights.signals import signal_counts
from axctl.store import database
from axctl.store.scope import SESSION_IN_SCOPE, Scope
from axctl.store.stages import Request


@dataclass(frozen=True)
class Intents:
    considered: int
    changed: int
    by_transition: dict[str, int]
    dry_run: bool


def run_stages(label: str) -> None:
    """Bring what is derived level with the stored rows, and read no transcript."""
    names = tuple(stage.name for stage in STAGES)
    report = pipeline.ingest(Request(stages=names, label=label))
    if errors := [stage.error for stage in report.stages if stage.error]:
        raise AxError(errors[0])


def derive_intents(*, dry_run: bool) -> Intents:
    with database.reading() if dry_run else database.writing() as store:
        transitions = replay.intent_changes(store, session_ids := store.column("SELECT id FROM session"))
        if not dry_run:
            replay.mark_outdated(store, session_ids)
    changes = {f"{old} -> {new}": count for (old, new), count in transitions.most_common() if old != new}
    if not dry_run:
        run_stages("derive")
    return Intents(transitions.total(), sum(changes.values()), changes, dry_run)


def derive_signals(period: Period) -> dict[str, int]:
    """Derive the signals of sessions active in the period, and count them by kind."""
    with database.writing() as store:
        session_ids = store.column(f"SELECT id FROM session WHERE {SESSION_IN_SCOPE}", Scope(period).parameters)
        replay.mark_outdated(store, session_ids)
    run_stages("derive")
    with database.reading() as store:
        return signal_counts(store, Scope(period))
