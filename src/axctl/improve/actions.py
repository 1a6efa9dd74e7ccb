"""The user's decisions on proposals and experiments. Each one also updates what the hooks serve."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from axctl.base import clock, paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.redaction import storable
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.harnesses.settings import has_hooks
from axctl.improve import checkpoints, decisions, model, opportunities, proposals, transitions
from axctl.improve import lint as linting
from axctl.improve import listing as queries
from axctl.improve.patterns import lessons as lesson_pattern
from axctl.lessons import decisions as lesson_decisions
from axctl.lessons import delivery, table
from axctl.lessons.replay import Replay, replay
from axctl.store import journal_events
from axctl.store.database import Store
from axctl.store.scope import of_repository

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
    # A trial or guard does nothing until the hooks are installed.
    lacks_hooks: bool
    next: list[NextStep]


@dataclass(frozen=True)
class Preview:
    proposal_id: str
    title: str
    mode: str
    # None when nothing would be written.
    path: str | None
    diff: str | None
    warning: str | None
    backtest: GuardBacktest | None
    lacks_hooks: bool


@dataclass(frozen=True)
class Offer:
    proposal: queries.ProposalView
    modes: list[str]
    mode: str
    # One of these two is None.
    plan: Preview | None
    refusal: str | None
    # Of the check that a guard would enforce.
    replay: Replay | None
    # It has been accepted in this mode already.
    is_done: bool


@dataclass(frozen=True)
class Undone:
    proposal_id: str
    # rejection, verdict, acceptance or writing.
    undone: str
    status: str
    changed_files: list[str]
    # A file that ax did not write, and that is the user's to change.
    left_file: str | None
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


def _guard_backtest(store: Store, proposal: model.Proposal, force: bool) -> GuardBacktest | None:
    """None for a lesson with a check, which `ax lessons replay` tries out."""
    from axctl.lessons.backtest import false_alarms

    transitions.check_acceptable(store, proposal, "guard")
    lesson, standing = table.get(store, proposal.lesson_id), transitions.standing_of(store, proposal)
    if not lesson or not standing or standing.check:
        return None
    alarms = len(false_alarms(store, lesson.id))
    if alarms and not force:
        raise RefusedError(
            f"In past sessions this guard would have met {counted(lesson.occurrences, 'mistake')}, but also denied "
            f"{counted(alarms, 'call')} that worked. --force accepts it anyway"
        )
    return GuardBacktest(lesson.occurrences, lesson.sessions, alarms)


def named(store: Store, prefix: str) -> model.Proposal:
    """A lesson that a file already states is not proposed, but it can still be enforced or tried."""
    try:
        proposal = model.proposal(store, queries.proposal_id(store, prefix))
    except NotFoundError as error:
        with suppress(NotFoundError, IndexError):
            return lesson_pattern.found(store, table.find(store, prefix).id)[0]
        raise error
    # A lesson is written as the user has edited it, even after an earlier accept.
    standing = transitions.standing_of(store, proposal)
    is_edited = standing and standing.is_edited and (proposal.pattern, proposal.form) == ("lesson", "guidance")
    return replace(proposal, text=standing.text) if standing and is_edited else proposal


def _stored_mode(proposal: model.Proposal, mode: str) -> str:
    if mode == "agent" and proposal.form != "skill":
        raise RefusedError(f"--with-agent is for skills, and {proposal.id} has the form {proposal.form}")
    # An escalation is a guard and has no file to ask for.
    return "guard" if proposal.pattern == "escalation" and mode == "task" else "scaffold" if mode == "agent" else mode


def preview(store: Store, prefix: str, *, mode: str, force: bool = False, directory: str | None = None) -> Preview:
    """What `accept` would do. It refuses what that would, apart from a guard's false alarms, which it counts."""
    proposal = named(store, prefix)
    mode = _stored_mode(proposal, mode)
    backtest = _guard_backtest(store, proposal, force=True) if mode == "guard" else None
    change = decisions.planned(store, proposal, mode, directory or os.getcwd(), force)[1]
    path, diff = (change.path, change.diff) if change else (None, None)
    warning = proposal.payload.get("warning")
    return Preview(proposal.id, proposal.title, mode, path, diff, warning, backtest, _lacks_hooks(mode))


def offer(store: Store, prefix: str, mode: str | None, directory: str) -> Offer:
    """All that a person needs in order to choose how to accept it."""
    proposal = named(store, prefix)
    modes, standing = transitions.modes_for(store, proposal), transitions.standing_of(store, proposal)
    mode, plan, refusal = mode or modes[0], None, None
    try:
        plan = preview(store, prefix, mode=mode, directory=directory)
    except RefusedError as error:
        refusal = str(error)
    replayed = None
    if plan and mode == "guard" and standing and standing.check:
        replayed = replay(store, standing.check, of_repository(proposal.repository_id))
    is_done = transitions.PHASE_OF[mode] in transitions.in_force(store, proposal.id)
    return Offer(queries.view(store, proposal, directory), modes, mode, plan, refusal, replayed, is_done)


def _lacks_hooks(mode: str) -> bool:
    return mode in ("trial", "guard") and not has_hooks()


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
    proposal = named(store, prefix)
    stored_mode, failure = _stored_mode(proposal, mode), None
    backtest = _guard_backtest(store, proposal, force) if stored_mode == "guard" else None
    with store.transaction():
        model.save(store, proposal)
        run = decisions.accept(store, proposal.id, stored_mode, directory or os.getcwd(), force=force)
    if mode == "agent":
        from axctl.improve.skill_writer import rewrite

        failure = rewrite(store, proposal, run, tell)
    opportunities.refresh(store)
    delivery.refresh_briefing(store)
    lacks_hooks = _lacks_hooks(run.mode)
    steps = [step("After the edit", "improve lint")] if run.task_path else []
    steps += [step("Install the hooks", "install")] if lacks_hooks else []
    steps += [step("See how it is going", "improve verdict", run.id), step("Take it back", "improve undo", run.id)]
    started = (proposal.id, run.id, proposal.title, run.mode, run.state, run.task_path, run.artifact_path)
    return Accepted(*started, proposal.payload.get("warning"), backtest, failure, lacks_hooks, steps)


def publish(store: Store) -> None:
    """Bring the lessons' proposals, and what hooks serve, level with the lessons and the decisions on them."""
    proposals.level(store, lesson_pattern.PATTERNS, lesson_pattern.found(store))
    delivery.refresh_briefing(store)


def undo(store: Store, prefix: str, *, files_only: bool = False) -> Undone:
    proposal = named(store, prefix)
    linting.notice_changes(store)
    run = queries.experiment(store, prefix) if files_only or model.latest_experiment(store, proposal.id) else None
    with store.transaction():
        if run and files_only:
            done = decisions.remove_files(store, run)
        elif not run and proposal.status != "rejected" and _withdraw_acceptance(store, proposal):
            done = decisions.Undone("acceptance", [])
        else:
            done = decisions.undo(store, proposal.id, run)
    opportunities.refresh(store)
    publish(store)
    status = store.value("SELECT status FROM proposal WHERE id = ?", (proposal.id,)) or "open"
    left = (
        run.artifact_path if run and done.step == "acceptance" and run.state == "applied" and not done.files else None
    )
    steps = [step("Take back the accept too", "improve undo", run.id)] if run and done.step == "verdict" else []
    return Undone(proposal.id, done.step, status, done.files, left, steps)


def _withdraw_acceptance(store: Store, proposal: model.Proposal) -> bool:
    """Of a lesson that was accepted with no experiment."""
    lesson = table.get(store, proposal.lesson_id)
    return bool(lesson and lesson_decisions.withdraw(store, lesson, "accepted"))


def reject(store: Store, prefix: str, reason: str | None = None) -> Rejected:
    proposal_id, reason = queries.proposal_id(store, prefix), storable((reason or "").strip() or DEFAULT_REASON)
    removed = decisions.reject(store, proposal_id, reason)
    delivery.refresh_briefing(store)
    return Rejected(proposal_id, reason, removed)


def lock(store: Store, prefix: str, verdict: str, *, note: str | None = None, force: bool = False) -> queries.Verdict:
    experiment_id = queries.experiment(store, prefix).id
    checkpoint(store)
    decisions.lock(store, experiment_id, verdict, note and storable(note), force=force)
    # A verdict of `ignored` may call for a guard.
    publish(store)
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
        for name in _TABLES:
            store.run(f"DELETE FROM {name}")
        store.run("DELETE FROM lesson_decision WHERE name IN ('muted', 'enforced')")
        # The next ingest derives the proposals again.
        store.run("DELETE FROM stage_mark WHERE stage IN ('proposals', 'retro-proposals')")
    delivery.refresh_briefing(store)
    return Reset(counts[0], counts[1], counts[2], counts[3], backup)
