"""Experiments and their numbers as text."""

from axctl.base.output import day, dollars, lines, next_steps, table, wrapped
from axctl.improve.checkpoints import Computed
from axctl.improve.experiments import Checkpoint
from axctl.improve.listing import Verdict, Verdicts
from axctl.improve.verdicts import CHECKPOINTS


def _rate(hits: int, size: int, rate: float | None) -> str:
    return f"{hits}/{size} ({rate:.0%})" if rate is not None else f"-/{size}"


def _p(p: float | None) -> str | None:
    return None if p is None else "<0.0001" if p < 0.00005 else f"{p:.4f}"


def _checkpoints(run: Verdict) -> str:
    sides = ("withheld", "given") if run.design == "trial" else ("before", "after")
    rows = [
        (
            one.kind,
            _rate(one.baseline_hits, one.baseline_size, one.baseline_rate),
            _rate(one.hits, one.size, one.rate),
            None if one.relative_change is None else f"{one.relative_change:+.0%}",
            _p(one.p),
            f"{one.delivered}/{one.size}",
            one.suggestion,
        )
        for one in run.checkpoints
    ]
    return table(("checkpoint", *sides, "change", "p", "delivered", "suggestion"), rows)


def _effect(one: Checkpoint) -> str | None:
    if one.difference is None or one.difference_low is None or one.difference_high is None:
        return None
    change, low, high = (f"{100 * value:+.0f}" for value in (one.difference, one.difference_low, one.difference_high))
    return lines(
        f"Difference: {change} points (95% interval {low} to {high}).",
        f"Cost per session: {dollars(one.cost_per_session_usd)} given, "
        f"{dollars(one.baseline_cost_per_session_usd)} withheld.",
    )


def standing(run: Verdict) -> str:
    so_far = f"{run.sessions} given, {run.baseline_size} withheld" if run.design == "trial" else f"{run.sessions} after"
    is_counting = run.state == "applied" and not run.locked_verdict and len(run.checkpoints) < len(CHECKPOINTS)
    early = f" That is early: the last checkpoint is at {CHECKPOINTS[-1]} sessions." if run.locked_early else ""
    begun = f"applied {day(run.applied_at)}" if run.applied_at else f"accepted {day(run.accepted_at)}"
    since = {"applied": "", "task_emitted": " · waiting as a task"}.get(run.state, f" · since {run.state}")
    return lines(
        f"Experiment {run.experiment_id} · {run.mode} · {begun}{since}",
        run.task_path if run.state == "task_emitted" else run.artifact_path,
        wrapped(run.design_note),
        f"\n{_checkpoints(run)}\n" if run.checkpoints else None,
        _effect(run.checkpoints[-1]) if run.checkpoints and run.design == "trial" else None,
        f"Sessions so far: {so_far}." if is_counting else None,
        wrapped(f"Suggestion: {run.suggestion}. {run.reason}" if run.suggestion else run.reason, "  ", ""),
        *(wrapped(warning, "  ", "Warning: ") for warning in run.warnings),
        f"Verdict: {run.locked_verdict}, locked {day(run.locked_at)}.{early}" if run.locked_verdict else None,
        f"Note: {run.note}" if run.note else None,
        run.cleanup,
    )


def verdict(run: Verdict) -> str:
    return lines(wrapped(run.title), run.proposal_id, "", standing(run), next_steps(run.next))


def verdicts(result: Verdicts) -> str:
    if not result.experiments:
        return "No experiments yet. `ax improve recommend` shows what to accept."
    rows = [
        (
            run.experiment_id,
            run.design,
            run.state,
            run.checkpoints[-1].kind if run.checkpoints else None,
            run.suggestion,
            run.locked_verdict or ("due" if run.is_due else None),
            run.title,
        )
        for run in result.experiments
    ]
    return table(("experiment", "design", "state", "at", "suggestion", "verdict", "title"), rows, shrink=("title",))


def computed(done: Computed) -> str:
    return f"scanned {done.scanned}, inserted {done.inserted}, skipped {done.skipped}"
