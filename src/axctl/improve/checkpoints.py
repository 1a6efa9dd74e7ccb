"""Measuring experiments at 3, 10 and 30 sessions, and saying what else could explain the numbers."""

from collections import Counter
from dataclasses import dataclass

import msgspec

from axctl.base import clock
from axctl.improve import experiments, exposure, opportunities, proposals, verdicts
from axctl.improve.experiments import Checkpoint, Experiment
from axctl.improve.opportunities import Opportunity
from axctl.improve.verdicts import Rate
from axctl.lessons.decisions import EVERYWHERE
from axctl.lessons.members import Sessions
from axctl.store.database import Store

# With fewer failures than this, a change by half is noise.
_FAILURES_TO_COMPARE = 10


@dataclass(frozen=True)
class Computed:
    scanned: int
    inserted: int
    # Experiments with no checkpoint due.
    skipped: int


def compute(store: Store, *, force: bool = False) -> Computed:
    """Store the checkpoints that the stored opportunities allow. `force` replaces those of unlocked experiments."""
    with store.transaction():
        running = experiments.running(store)
        added = [_compute(store, experiment, force) for experiment in running]
    return Computed(len(running), sum(added), added.count(0))


def _compute(store: Store, experiment: Experiment, force: bool) -> int:
    if force:
        store.run("DELETE FROM checkpoint WHERE experiment_id = ?", (experiment.id,))
    done = store.column("SELECT size FROM checkpoint WHERE experiment_id = ?", (experiment.id,))
    baseline, after = (opportunities.stored(store, experiment.id, side) for side in ("baseline", "after"))
    is_trial = experiment.mode == "trial"
    reached = min(len(baseline), len(after)) if is_trial else len(after)
    due = [size for size in verdicts.CHECKPOINTS if size <= reached and size not in done]
    for size in due:
        found = _checkpoint(store, experiment, baseline[:size] if is_trial else baseline, after[:size])
        row = (experiment.id, size, found.suggestion, msgspec.json.encode(found).decode())
        store.run("INSERT INTO checkpoint VALUES (?, ?, ?, ?)", row)
    return len(due)


def rate(side: list[Opportunity]) -> Rate:
    return Rate(sum(one.occurrences > 0 for one in side), len(side))


def _sessions(store: Store, side: list[Opportunity]) -> Sessions:
    return Sessions(store, [one.session_id for one in side])


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def _cost_per_session(store: Store, side: list[Opportunity]) -> float | None:
    sql = "SELECT sum(cost_usd) FROM member JOIN usage_cost ON session_id = member.id"
    [(total,)] = _sessions(store, side).rows(sql)
    return None if total is None else round(total / len(side), 4)


def _checkpoint(
    store: Store, experiment: Experiment, baseline: list[Opportunity], after: list[Opportunity]
) -> Checkpoint:
    proposal = proposals.of_experiment(store, experiment)
    before, now, delivered = rate(baseline), rate(after), sum(one.delivered for one in after)
    is_measured = exposure.is_measurable(store, proposal.trigger)
    judgment = verdicts.judge(before, now, delivered, has_trigger=is_measured)
    is_compared = is_measured and bool(baseline)
    change, low, high = verdicts.difference(before, now) if is_compared else (None, None, None)
    return Checkpoint(
        kind=f"+{now.size}",
        size=now.size,
        hits=now.hits,
        rate=_rounded(now.value) if is_measured else None,
        baseline_size=before.size,
        baseline_hits=before.hits,
        baseline_rate=_rounded(before.value) if is_measured else None,
        relative_change=_rounded(verdicts.relative_change(before, now)) if is_measured else None,
        difference=_rounded(change),
        difference_low=_rounded(low),
        difference_high=_rounded(high),
        p=judgment.p,
        delivered=delivered,
        cost_per_session_usd=_cost_per_session(store, after),
        baseline_cost_per_session_usd=_cost_per_session(store, baseline),
        suggestion=judgment.suggestion,
        reason=judgment.reason,
        warnings=_warnings(store, experiment, baseline, after) if is_compared else [],
        sessions=[one.session_id for one in after],
        baseline_sessions=[one.session_id for one in baseline],
        created_at=clock.now(),
    )


def _warnings(store: Store, experiment: Experiment, baseline: list[Opportunity], after: list[Opportunity]) -> list[str]:
    if experiment.mode == "trial":
        # Chance spreads everything else over both arms.
        leaks = sum(one.delivered for one in baseline)
        return [f"Hooks gave the text to {leaks} of the withheld sessions."] if leaks else []
    found = []
    old_model, new_model = _main_model(store, baseline), _main_model(store, after)
    if old_model and new_model and old_model != new_model:
        found.append(f"The main model changed from {old_model} to {new_model}.")
    if others := _rivals(store, experiment, baseline[0].started_at, after[-1].started_at):
        found.append(f"Another experiment on the same command or target began meanwhile: {', '.join(others)}.")
    if told := len(opportunities.told_by_hooks(_sessions(store, baseline), experiment.lesson.id)):
        found.append(f"Hooks were already giving this lesson to {told} baseline sessions; a trial would tell more.")
    if not experiment.is_served_by_hooks and (
        told := len(opportunities.told_by_hooks(_sessions(store, after), experiment.lesson.id))
    ):
        found.append(f"Hooks also gave this lesson to {told} of the later sessions.")
    if moved := _other_failures(store, baseline, after):
        found.append(f"All other failures {moved} too, by half or more, so the cause may lie elsewhere.")
    return found


def _main_model(store: Store, side: list[Opportunity]) -> str | None:
    sql = "SELECT model FROM member JOIN session USING (id, root_id) WHERE is_top_level AND model NOT NULL ORDER BY 1"
    return next((name for (name,), _ in Counter(_sessions(store, side).rows(sql)).most_common(1)), None)


def _subject(run: Experiment) -> str | None:
    """The command, path or target of correction that an experiment is about."""
    if run.lesson.mistake:
        from axctl.shell.commands import command_norm

        return command_norm(run.lesson.mistake)
    trigger = proposals.trigger_of(run.lesson, run.standing)
    return trigger and trigger.split(":")[:2][-1]


def _rivals(store: Store, experiment: Experiment, first: str, last: str) -> list[str]:
    subject, place = _subject(experiment), experiment.decision.place
    rivals = {
        other.lesson.id
        for other in experiments.every(store)
        if subject and first <= (other.applied_at or "") <= last and _subject(other) == subject
        if not place or other.decision.place in (place, EVERYWHERE)
    }
    return sorted(rivals - {experiment.lesson.id})


def _other_failures(store: Store, baseline: list[Opportunity], after: list[Opportunity]) -> str | None:
    """`fell` or `rose`, when failures other than the trigger's moved with it."""

    def others(side: list[Opportunity]) -> int:
        [(total,)] = _sessions(store, side).rows("SELECT total(tool_errors) FROM member JOIN session USING (id)")
        return max(0, int(total) - sum(one.occurrences for one in side))

    before, now = others(baseline), others(after)
    if before + now < _FAILURES_TO_COMPARE:
        return None
    change = verdicts.difference(rate(baseline), rate(after))[0]
    old, new = before / len(baseline), now / len(after)
    return "fell" if change < 0 and new <= old / 2 else "rose" if change > 0 and new >= old * 1.5 else None


def suggestion(store: Store, experiment: Experiment) -> tuple[str | None, str]:
    """What ax suggests now, and why."""
    latest = next(reversed(experiments.checkpoints(store, experiment.id)), None)
    if experiment.judgment:
        return experiment.judgment.suggestion, latest.reason if latest else "It was locked before any checkpoint."
    if experiment.state == "task_emitted":
        return None, "The task is not applied yet. Make the edit, then run `ax improve lint`."
    if experiment.state == "removed":
        why = "The marker was removed" if experiment.is_written else "The decision no longer stands"
        return latest.suggestion if latest else None, f"{why}, so measuring has stopped."
    if experiment.state == "paused":
        return latest.suggestion if latest else None, "The lesson is muted or retired. Restoring it resumes this."
    proposal = proposals.of_experiment(store, experiment)
    if proposal.trigger and not exposure.is_measurable(store, proposal.trigger):
        why = "can no longer recognise its mistake" if latest and latest.rate is not None else "has nothing to count"
        return (
            "inconclusive" if latest else None,
            f"This experiment {why}, so it reports no change; the verdict is yours.",
        )
    is_old = (experiment.applied_at or "") <= clock.days_ago(verdicts.BASELINE_DAYS)
    if is_old and not opportunities.has_recent_session(store, proposal, experiment):
        return "no_longer_needed", f"No session could have had the problem in {verdicts.BASELINE_DAYS} days."
    if latest:
        return latest.suggestion, latest.reason
    where = " in each arm" if experiment.mode == "trial" else ""
    return None, f"The first checkpoint comes after {verdicts.CHECKPOINTS[0]} finished sessions{where}."
