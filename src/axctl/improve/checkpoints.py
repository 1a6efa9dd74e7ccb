"""Measuring experiments at 3, 10 and 30 sessions, and saying what else could explain the numbers."""

from collections import Counter
from dataclasses import dataclass

import msgspec

from axctl.base import clock
from axctl.improve import exposure, model, opportunities, verdicts
from axctl.improve.model import Checkpoint, Experiment, Proposal
from axctl.improve.opportunities import Opportunity
from axctl.improve.verdicts import Rate
from axctl.lessons.members import Sessions
from axctl.store.database import Store

# With fewer failures than this, a change by half is noise.
_FAILURES_TO_COMPARE = 10
_OTHER_EXPERIMENTS = """
    SELECT DISTINCT proposal_id FROM experiment JOIN proposal ON proposal.id = proposal_id
    WHERE proposal_id != :proposal AND applied_at BETWEEN :first AND :last
        AND (:repository IS NULL OR coalesce(repository_id = :repository, true))
    ORDER BY 1"""


@dataclass(frozen=True)
class Computed:
    scanned: int
    inserted: int
    # Experiments with no checkpoint due.
    skipped: int


def compute(store: Store, *, force: bool = False) -> Computed:
    """Store the checkpoints that the stored opportunities allow. `force` replaces those of unlocked experiments."""
    with store.transaction():
        running = model.experiments_where(store, opportunities.RUNNING)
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
    proposal = model.proposal(store, experiment.proposal_id)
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
        warnings=_warnings(store, proposal, experiment, baseline, after) if is_compared else [],
        sessions=[one.session_id for one in after],
        baseline_sessions=[one.session_id for one in baseline],
        created_at=clock.now(),
    )


def _warnings(
    store: Store, proposal: Proposal, experiment: Experiment, baseline: list[Opportunity], after: list[Opportunity]
) -> list[str]:
    if experiment.mode == "trial":
        # Chance spreads everything else over both arms.
        leaks = sum(one.delivered for one in baseline)
        return [f"Hooks gave the text to {leaks} of the withheld sessions."] if leaks else []
    found = []
    old_model, new_model = _main_model(store, baseline), _main_model(store, after)
    if old_model and new_model and old_model != new_model:
        found.append(f"The main model changed from {old_model} to {new_model}.")
    if others := _rivals(store, proposal, baseline[0].started_at, after[-1].started_at):
        found.append(f"Another experiment on the same command or target began meanwhile: {', '.join(others)}.")
    if told := len(opportunities.told_by_hooks(_sessions(store, baseline), proposal)):
        found.append(f"Hooks were already giving this lesson to {told} baseline sessions; a trial would tell more.")
    if experiment.mode != "guard" and (told := len(opportunities.told_by_hooks(_sessions(store, after), proposal))):
        found.append(f"Hooks also gave this lesson to {told} of the later sessions.")
    if moved := _other_failures(store, baseline, after):
        found.append(f"All other failures {moved} too, by half or more, so the cause may lie elsewhere.")
    return found


def _main_model(store: Store, side: list[Opportunity]) -> str | None:
    sql = "SELECT model FROM member JOIN session USING (id, root_id) WHERE is_top_level AND model NOT NULL ORDER BY 1"
    return next((name for (name,), _ in Counter(_sessions(store, side).rows(sql)).most_common(1)), None)


def _subject(store: Store, proposal: Proposal) -> str | None:
    """The command, path or target of correction that a proposal is about."""
    if mistake := store.value("SELECT mistake FROM lesson WHERE id = ?", (proposal.lesson_id,)):
        from axctl.shell.commands import command_norm

        return command_norm(mistake)
    parts = (proposal.trigger or "").split(":")
    return parts[1] if len(parts) > 1 else proposal.trigger


def _rivals(store: Store, proposal: Proposal, first: str, last: str) -> list[str]:
    known = {"proposal": proposal.id, "repository": proposal.repository_id, "first": first, "last": last}
    subject = _subject(store, proposal)
    others = store.column(_OTHER_EXPERIMENTS, known)
    return [other for other in others if subject and _subject(store, model.proposal(store, other)) == subject]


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


def suggestion(store: Store, proposal: Proposal, experiment: Experiment) -> tuple[str | None, str]:
    """What ax suggests now, and why."""
    latest = next(reversed(model.checkpoints(store, experiment.id)), None)
    if experiment.locked_verdict:
        return experiment.locked_suggestion, latest.reason if latest else "It was locked before any checkpoint."
    if experiment.state == "task_emitted":
        return None, "The task is not applied yet. Make the edit, then run `ax improve lint`."
    if experiment.state == "removed":
        return latest.suggestion if latest else None, "The marker was removed, so measuring has stopped."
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
