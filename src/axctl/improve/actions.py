"""The commands of `ax improve`, which name a lesson's decisions in their own words and keep their own results."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from axctl.base import clock, paths
from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.improve import checkpoints, decisions, experiments, opportunities, proposals, verbs
from axctl.improve import lint as linting
from axctl.improve import listing as queries
from axctl.improve.verbs import Case, Choice
from axctl.lessons import delivery, table
from axctl.lessons.decisions import NOUNS
from axctl.lessons.model import Lesson
from axctl.lessons.policy import Policy
from axctl.lessons.replay import Replay, replay
from axctl.store import journal_events
from axctl.store.database import Store
from axctl.store.scope import of_repository

DEFAULT_REASON = "not_worth_packaging"
_VERB_OF_MODE = {"scaffold": "write", "trial": "trial", "guard": "enforce", "task": "task"}
_STEP_OF_VERB = {"mute": "rejection", "write": "acceptance", "trial": "acceptance", "enforce": "acceptance"}
# Wishes that were accepted stay, and so do edits and the fixes of instruction files.
_RESET = """
    DELETE FROM decision WHERE entry ->> 'verb' NOT IN ('accept', 'edit', 'restore', 'mend')
        OR lesson_id IN (SELECT id FROM lesson WHERE artifact NOT NULL);
    UPDATE decision SET entry = json_remove(entry, '$.is_measured');
    DELETE FROM file_edit WHERE decision_id NOT IN (SELECT id FROM decision);
    DELETE FROM experiment; DELETE FROM checkpoint; DELETE FROM opportunity;
    DELETE FROM stage_mark WHERE stage = 'retro-lessons'"""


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
    # What else it brought about, such as the end of an earlier wish.
    notes: list[str]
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
    notes: list[str]
    next: list[NextStep]


@dataclass(frozen=True)
class Rejected:
    proposal_id: str
    reason: str
    removed_task: str | None
    decision_id: str | None


@dataclass(frozen=True)
class Reset:
    proposals: int
    experiments: int
    checkpoints: int
    verdicts: int
    backup: str


def _verb_mode(proposal: proposals.Proposal, mode: str) -> str:
    if mode == "agent" and proposal.form != "skill":
        raise RefusedError(f"--with-agent is for skills, and {proposal.id} has the form {proposal.form}")
    # An escalation is a guard and has no file to ask for.
    return "guard" if proposal.pattern == "escalation" and mode == "task" else "scaffold" if mode == "agent" else mode


def _guard_backtest(store: Store, lesson: Lesson, mode: str) -> GuardBacktest | None:
    """None for a lesson with a check, which `ax lessons replay` tries out."""
    if mode != "guard" or Policy(store).standing(lesson).check:
        return None
    return GuardBacktest(lesson.occurrences, lesson.sessions, verbs.false_alarm_count(store, lesson))


def _accepting(
    store: Store, lesson: Lesson, mode: str, force: bool, directory: str | None, dry_run: bool
) -> decisions.Decided:
    choice = Choice(_VERB_OF_MODE[mode], force=force)
    done = decisions.decide(store, lesson.id, choice, directory=directory, dry_run=dry_run)
    if not done.decision_id:
        raise RefusedError(f"{lesson.id} is accepted, and enforced. `ax lessons enforce {lesson.id} --off` ends that")
    return done


def preview(store: Store, prefix: str, *, mode: str, force: bool = False, directory: str | None = None) -> Preview:
    """What `accept` would do. It refuses what that would, apart from a guard's false alarms, which it counts."""
    proposal = proposals.shown(store, Policy(store), lesson := table.find(store, prefix))
    mode = _verb_mode(proposal, mode)
    done = _accepting(store, lesson, mode, force or mode == "guard", directory, dry_run=True)
    path, diff = (None, None) if mode in ("trial", "guard") else (done.target, done.diff)
    backtest = _guard_backtest(store, lesson, mode)
    return Preview(lesson.id, proposal.title, mode, path, diff, lesson.warning, backtest, _lacks_hooks(mode, done))


def offer(store: Store, prefix: str, mode: str | None, directory: str) -> Offer:
    """All that a person needs in order to choose how to accept it."""
    lesson = table.find(store, prefix)
    case, proposal = Case(store, Policy(store), lesson), queries.view(store, lesson, directory)
    in_force = {
        "scaffold": case.is_written,
        "trial": bool(case.standing.trying),
        "guard": bool(case.standing.enforcing),
        "task": case.is_task_waiting,
    }
    modes = []
    for name in ["guard"] if proposal.pattern == "escalation" else _VERB_OF_MODE:
        with suppress(RefusedError):
            choice = Choice(_VERB_OF_MODE[name], force=True)
            modes += [name] if verbs.VERBS[choice.verb].entries(case, choice) else []
    mode, plan, refusal = mode or next(iter(modes), "task"), None, None
    try:
        plan = preview(store, prefix, mode=mode, directory=directory)
    except RefusedError as error:
        refusal = str(error)
    check = case.standing.check if plan and mode == "guard" else None
    replayed = replay(store, check, of_repository(proposal.repository_id)) if check else None
    return Offer(proposal, modes or [mode], mode, plan, refusal, replayed, in_force[mode])


def _lacks_hooks(mode: str, done: decisions.Decided) -> bool:
    return mode in ("trial", "guard") and any(one.cause in ("no_hooks", "faulty_hooks") for one in done.obstacles)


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
    proposal = proposals.shown(store, Policy(store), lesson := table.find(store, prefix))
    done = _accepting(store, lesson, _verb_mode(proposal, mode), force, directory, dry_run=False)
    run, failure = queries.experiment(store, done.decision_id or ""), None
    if mode == "agent":
        from axctl.improve.skill_writer import rewrite

        failure = rewrite(store, run, tell)
    lacks_hooks, backtest = _lacks_hooks(run.mode, done), _guard_backtest(store, lesson, run.mode)
    steps = [step("After the edit", "improve lint")] if run.task_path else []
    steps += [step("Install the hooks", "install")] if lacks_hooks else []
    steps += [step("See how it is going", "improve verdict", run.id), step("Take it back", "improve undo", run.id)]
    started = (lesson.id, run.id, proposal.title, run.mode, run.state, run.task_path, run.artifact_path)
    return Accepted(*started, lesson.warning, backtest, failure, lacks_hooks, done.notes, steps)


def undo(store: Store, prefix: str, *, files_only: bool = False, force: bool = False) -> Undone:
    """With an experiment's id, its verdict, or else the decision that it measures."""
    lesson = table.find(store, prefix)
    linting.notice_changes(store)
    policy = Policy(store)
    named = next((one for one in policy.log if one.id.startswith(prefix) and one.lesson_id == lesson.id), None)
    written = [run for run in experiments.every(store, lesson.id, policy) if run.is_written and run.state == "applied"]
    if files_only:
        if not decisions.decide(store, lesson.id, Choice("erase", force=force), dry_run=True).changed_files:
            raise RefusedError(f"{lesson.id} has nothing in any file that ax can take out")
        done, what = decisions.decide(store, lesson.id, Choice("erase", force=force)), "writing"
    else:
        done = decisions.undo(store, lesson.id, (policy.verdict_on(named) or named).id if named else None, force=force)
        what = _STEP_OF_VERB.get(done.verb) or NOUNS[done.verb]
    left = next((run.artifact_path for run in written if run.id == done.decision_id and not done.changed_files), None)
    steps = (
        [step("Take back the accept too", "improve undo", named.id if named else lesson.id)]
        if what == "verdict"
        else []
    )
    return Undone(lesson.id, what, queries.view(store, lesson).status, done.changed_files, left, done.notes, steps)


def reject(store: Store, prefix: str, reason: str | None = None) -> Rejected:
    """To turn down a guard for a lesson is not to turn down the lesson."""
    lesson = table.find(store, prefix)
    proposal, case = queries.view(store, lesson), Case(store, Policy(store), lesson)
    choice = Choice(
        "stop-enforcing" if proposal.pattern == "escalation" else "mute",
        reason=(reason or "").strip() or DEFAULT_REASON,
    )
    is_in_force = choice.verb == "mute" and (case.is_written or case.standing.trying or case.standing.enforcing)
    if proposal.status in ("rejected", "superseded") or is_in_force:
        advice = f" Take that back first with `ax improve undo {lesson.id}`." if proposal.status == "accepted" else ""
        raise RefusedError(f"{lesson.id} is {proposal.status}, so it cannot be rejected.{advice}")
    done = decisions.decide(store, lesson.id, choice)
    return Rejected(lesson.id, storable(choice.reason or ""), next(iter(done.changed_files), None), done.decision_id)


def lock(store: Store, prefix: str, verdict: str, *, note: str | None = None, force: bool = False) -> queries.Verdict:
    run = queries.experiment(store, prefix)
    checkpoint(store)
    decisions.decide(
        store, run.lesson.id, Choice("verdict", verdict=verdict, experiment_id=run.id, reason=note, force=force)
    )
    return queries.verdict(store, run.id)


def lint(store: Store, roots: list[str], *, stale_days: int, dry_run: bool) -> linting.Linted:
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
    runs = experiments.every(store)
    stored = (int(store.value(f"SELECT count(*) FROM {name}")) for name in ("lesson", "checkpoint"))
    counts = [next(stored), len(runs), next(stored), sum(bool(run.verdict) for run in runs)]
    if not is_confirmed:
        what = ", ".join(map(counted, counts, ("proposal", "experiment", "checkpoint", "verdict")))
        raise RefusedError(f"This would delete {what}. Retros, evidence and your files would stay. Add --yes to do it")
    name = f"before-improve-reset-{clock.now().replace(':', '')}-{os.urandom(2).hex()}.db"
    backup = os.path.join(paths.data_directory("backups"), name)
    store.run("VACUUM INTO ?", (backup,))
    with store.transaction():
        store.run(_RESET)
        for lesson in table.where(store, "artifact NOT NULL"):
            table.remove(store, lesson.id)
    delivery.refresh_briefing(store)
    return Reset(counts[0], counts[1], counts[2], counts[3], backup)
