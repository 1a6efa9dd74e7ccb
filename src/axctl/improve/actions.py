"""The user's decisions on proposals and experiments. Each one also updates what the hooks serve."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.improve import checkpoints, decisions, model, opportunities, proposals
from axctl.improve import lint as linting
from axctl.improve import listing as queries
from axctl.improve.patterns import lessons as lesson_pattern
from axctl.lessons import delivery
from axctl.store import journal_events
from axctl.store.database import Store

DEFAULT_REASON = "not_worth_packaging"
_TABLES = ("proposal", "experiment", "checkpoint", "opportunity")


@dataclass(frozen=True)
class GuardBacktest:
    """What the guard would have done in the sessions so far."""

    mistakes: int
    sessions: int
    false_alarms: int


@dataclass(frozen=True)
class Accepted:
    proposal_id: str
    experiment_id: str
    title: str
    mode: str
    state: str
    task_path: str | None
    artifact_path: str | None
    warning: str | None
    backtest: GuardBacktest | None
    # Why --with-agent left the stub as it was.
    agent_failure: str | None
    next: list[NextStep]


@dataclass(frozen=True)
class Rejected:
    proposal_id: str
    reason: str
    removed_task: str | None


@dataclass(frozen=True)
class Reset:
    proposals: int
    experiments: int
    checkpoints: int
    verdicts: int
    backup: str


def _guard_backtest(store: Store, proposal: model.Proposal, force: bool) -> GuardBacktest:
    from axctl.lessons.backtest import false_alarms

    decisions.check_acceptable(store, proposal, "guard")
    [(mistakes, sessions)] = store.rows("SELECT occurrences, sessions FROM lesson WHERE id = ?", (proposal.lesson_id,))
    alarms = len(false_alarms(store, proposal.lesson_id or ""))
    if alarms and not force:
        raise RefusedError(
            f"In past sessions this guard would have met {counted(mistakes, 'mistake')}, but also denied "
            f"{counted(alarms, 'call')} that worked. --force accepts it anyway"
        )
    return GuardBacktest(mistakes, sessions, alarms)


def accept(
    store: Store,
    prefix: str,
    *,
    mode: str = "task",
    force: bool = False,
    directory: str | None = None,
    tell: Callable[[str], None] = print,
) -> Accepted:
    """`mode` is task, scaffold, agent, trial or guard. `directory` is where the user is; `tell` hears the agent."""
    proposal = model.proposal(store, queries.proposal_id(store, prefix))
    # An escalation is a guard and has no file to ask for.
    mode = "guard" if proposal.pattern == "escalation" and mode == "task" else mode
    backtest = _guard_backtest(store, proposal, force) if mode == "guard" else None
    if mode == "agent" and proposal.form != "skill":
        raise RefusedError(f"--with-agent is for skills, and {proposal.id} has the form {proposal.form}")
    stored_mode, failure = "scaffold" if mode == "agent" else mode, None
    run = decisions.accept(store, proposal.id, stored_mode, directory or os.getcwd(), force=force)
    if mode == "agent":
        from axctl.improve.skill_writer import rewrite

        failure = rewrite(store, proposal, run, tell)
    opportunities.refresh(store)
    delivery.refresh_briefing(store)
    steps = [step("After the edit", "improve lint")] if run.task_path else []
    steps.append(step("See how it is going", "improve verdict", run.id))
    where = (run.task_path, run.artifact_path)
    warning = proposal.payload.get("warning")
    return Accepted(proposal.id, run.id, proposal.title, run.mode, run.state, *where, warning, backtest, failure, steps)


def reject(store: Store, prefix: str, reason: str | None = None) -> Rejected:
    proposal_id, reason = queries.proposal_id(store, prefix), storable(reason or DEFAULT_REASON)
    removed = decisions.reject(store, proposal_id, reason)
    delivery.refresh_briefing(store)
    return Rejected(proposal_id, reason, removed)


def lock(store: Store, prefix: str, verdict: str, *, note: str | None = None, force: bool = False) -> queries.Verdict:
    experiment_id = queries.experiment(store, prefix).id
    checkpoint(store)
    decisions.lock(store, experiment_id, verdict, note and storable(note), force=force)
    # A verdict of `ignored` may call for a guard.
    proposals.level(store, lesson_pattern.PATTERNS, lesson_pattern.found(store))
    delivery.refresh_briefing(store)
    return queries.verdict(store, experiment_id)


def lint(store: Store, roots: list[str], *, stale_days: int, dry_run: bool) -> linting.Report:
    report = linting.lint(store, roots, os.getcwd(), stale_days=stale_days, dry_run=dry_run)
    if report.reconciled and not dry_run:
        checkpoint(store)
    return report


def checkpoint(store: Store, *, force: bool = False) -> checkpoints.Computed:
    journal_events.store_events(store)
    linting.notice_changes(store)
    opportunities.refresh(store, force=force)
    computed = checkpoints.compute(store, force=force)
    delivery.refresh_briefing(store)
    return computed


def reset(store: Store, *, is_confirmed: bool) -> Reset:
    sources = (*_TABLES[:3], "experiment WHERE locked_verdict NOT NULL")
    counts = [int(store.value(f"SELECT count(*) FROM {source}")) for source in sources]
    if not is_confirmed:
        what = ", ".join(map(counted, counts, ("proposal", "experiment", "checkpoint", "verdict")))
        raise RefusedError(f"This would delete {what}. Retros, evidence and your files would stay. Add --yes to do it")
    name = f"before-improve-reset-{clock.now().replace(':', '')}-{os.urandom(2).hex()}.db"
    backup = os.path.join(paths.data_directory("backups"), name)
    store.run("VACUUM INTO ?", (backup,))
    with store.transaction():
        for table in _TABLES:
            store.run(f"DELETE FROM {table}")
        # The next ingest derives the proposals again.
        store.run("DELETE FROM stage_mark WHERE stage IN ('proposals', 'retro-proposals')")
    delivery.refresh_briefing(store)
    return Reset(counts[0], counts[1], counts[2], counts[3], backup)
