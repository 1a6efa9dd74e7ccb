"""Proposals and decisions as text."""

import os
import shlex
from typing import TYPE_CHECKING

from axctl.base.output import day, lines, next_steps, table, wrapped
from axctl.base.text import counted
from axctl.improve import verdicts_text
from axctl.improve.listing import ProposalDetail, Proposals, ProposalView
from axctl.improve.proposals import Cited
from axctl.lessons import replay_text

if TYPE_CHECKING:
    from axctl.improve.actions import Accepted, GuardBacktest, Preview, Rejected, Reset, Undone
    from axctl.improve.lint import Linted

NONE_FOUND = "No proposals match. They come from what recurs in 2 or more sessions."
_WITHOUT_FILE = {
    "trial": "No file is written. Hooks will give the text to half of the new sessions and withhold it from the rest.",
    "guard": "No file is written. Hooks will deny the call once and give the fix.",
}
NO_HOOKS = "Where an agent lacks ax's current hooks, nothing will happen until you run `ax install`."
_SHOWN_ELSEWHERE = ("warning", "rule", "plan", "slug")


def _indented(text: str, indent: str = "    ") -> str:
    return "\n".join(f"{indent}{line}".rstrip() for line in text.split("\n"))


def _where(proposal: ProposalView) -> str:
    return proposal.project or proposal.repository_id or "all repositories"


def _warning(warning: str | None, indent: str = "") -> str | None:
    return f"{indent}Warning: this {warning}." if warning else None


def evidence(items: list[Cited], indent: str = "  ") -> str | None:
    quotes = (
        wrapped(f"{one.quote} ({one.kind}, {day(one.ts)}, {one.session_id or one.ref})", f"{indent}  ", f"{indent}- ")
        for one in items
    )
    return lines(*quotes) or None


def _more(result: Proposals) -> str | None:
    return (
        f"({len(result.proposals)} of {result.total_count} shown)"
        if result.total_count > len(result.proposals)
        else None
    )


def proposals(result: Proposals) -> str:
    rows = [(one.frequency, one.confidence, one.status, one.form, one.id, one.title) for one in result.proposals]
    listed = table(("freq", "conf", "status", "form", "id", "title"), rows, shrink=("title",)) if rows else NONE_FOUND
    return lines(listed, _more(result), next_steps(result.next))


def _recommendation(number: int, one: ProposalView) -> str:
    blamed = one.payload.get("blame_line")
    return lines(
        wrapped(one.title, "    ", f"{number}.".ljust(4)),
        f"    score {one.score:.2f} · {one.id} · {one.confidence} confidence · "
        f"frequency {one.frequency} · {_where(one)}",
        evidence(one.evidence[:2], "    "),
        _warning(one.warning, "    "),
        "",
        f"    {f'In place of line {blamed} of' if blamed else 'For'} {one.target}:" if one.target else None,
        _indented(one.marked_text),
        "",
        f"    {one.accept_command}",
    )


def recommendations(result: Proposals) -> str:
    parts = [_recommendation(number, one) for number, one in enumerate(result.proposals, 1)]
    return lines("\n\n".join(parts) or NONE_FOUND, next_steps(result.next))


def summary(one: ProposalView, quotes: int | None = None) -> str:
    fields = {"why": one.hypothesis, "trigger": one.trigger or "none; the verdict is manual", "target": one.target}
    fields |= {"rejected": one.reject_reason}
    fields |= {name: text for name, text in one.payload.items() if name not in _SHOWN_ELSEWHERE and text != one.text}
    return lines(
        wrapped(one.title),
        f"{one.id} · {one.form} · {', '.join([one.status, *one.standing])} · {_where(one)} · {one.origin}",
        f"{one.confidence} confidence · frequency {one.frequency} · {day(one.first_seen)} to {day(one.last_seen)}",
        _warning(one.warning),
        "",
        _indented(one.text),
        "",
        *(wrapped(text, "  ", f"{name.replace('_', ' ').capitalize()}: ") for name, text in fields.items() if text),
        "\nEvidence:" if one.evidence else None,
        evidence(one.evidence[:quotes]),
    )


def detail(result: ProposalDetail) -> str:
    runs = [*filter(None, [result.experiment]), *result.earlier_experiments]
    return lines(
        summary(result.proposal),
        f"\n{replay_text.replay(result.replay)}" if result.replay else None,
        *(f"\n{verdicts_text.standing(run)}" for run in runs),
        next_steps(result.next),
    )


def _backtest(test: "GuardBacktest | None") -> str | None:
    if not test:
        return None
    return (
        f"Backtest: past sessions made this mistake {counted(test.mistakes, 'time')}, and the guard would have "
        f"denied {counted(test.false_alarms, 'call')} that worked."
    )


def preview(plan: "Preview") -> str:
    what = _WITHOUT_FILE.get(plan.mode) or plan.diff or f"{plan.path} has it already."
    hooks = f"Warning: {NO_HOOKS}" if plan.lacks_hooks else None
    return lines(_backtest(plan.backtest), what, _warning(plan.warning), hooks, "Nothing was changed.")


def undone(done: "Undone") -> str:
    return lines(
        f"Took back the {done.undone} of {done.proposal_id}, which is now {done.status}.",
        *(f"Took it out of {path}" if os.path.exists(path) else f"Removed {path}" for path in done.changed_files),
        *done.notes,
        next_steps(done.next),
    )


def accepted(done: "Accepted") -> str:
    said = {
        "scaffold": f"Wrote it to {done.artifact_path}. Sessions that start from now on are measured.",
        **_WITHOUT_FILE,
        "task": f"Wrote the task {done.task_path}\nApply it yourself, or hand it to an agent:\n"
        f"  claude {shlex.quote(f'Do the task in {done.task_path}')}",
    }
    return lines(
        _backtest(done.backtest),
        f"Accepted {done.proposal_id} as experiment {done.experiment_id}.",
        _warning(done.warning),
        None if done.lacks_hooks else said[done.mode],
        *done.notes,
        f"The stub stays: {done.agent_failure}." if done.agent_failure else None,
        next_steps(done.next),
    )


def rejected(done: "Rejected") -> str:
    removed = f"Removed {done.removed_task}" if done.removed_task else None
    return lines(
        f"Rejected {done.proposal_id} ({done.reason}). `ax improve undo` opens it again.",
        removed,
    )


def reset(done: "Reset") -> str:
    counts = (done.proposals, done.experiments, done.checkpoints, done.verdicts)
    deleted = ", ".join(map(counted, counts, ("proposal", "experiment", "checkpoint", "verdict")))
    return f"Deleted {deleted}. The store as it was: {done.backup}"


def lint(report: "Linted") -> str:
    levels = {"error": report.errors, "warning": report.warnings, "info": report.infos}
    findings = [
        f"{level}: {one.path}{f':{one.line}' if one.line else ''}: {one.message} [{one.rule}]"
        for level, found in levels.items()
        for one in found
    ]
    is_now, deleted = ("would be", "would delete") if report.dry_run else ("is", "deleted")
    changes = [
        f"{one.proposal_id} {is_now} {one.state}: {one.path}"
        + (f"; {deleted} {one.task_deleted}" if one.task_deleted else "")
        for one in report.reconciled
    ]
    return lines(*changes, *findings, None if report.errors or report.warnings else "clean.")
