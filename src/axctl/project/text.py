"""`ax project`, as text."""

from collections.abc import Iterable

from axctl.base.output import duration, lines
from axctl.base.text import counted
from axctl.project.checks import DueCheck
from axctl.project.context import HarnessReport, ProjectContext
from axctl.project.diagnostics import Diagnostics
from axctl.project.verify import Verification

_MOST_CHANGES = 20


def _section(title: str, rows: Iterable[str | None]) -> str | None:
    shown = [f"  {row}" for row in rows if row]
    return lines("", title, *shown) if shown else None


def _listed(label: str, names: Iterable[str]) -> str | None:
    return f"{label}: {joined}" if (joined := ", ".join(dict.fromkeys(names))) else None


def _check(check: DueCheck) -> str:
    took = f", {duration(check.duration_ms / 1000)}" if check.duration_ms is not None else ""
    outcome = f"{check.status:7}  " if check.status else ""
    return f"{outcome}{check.severity:11}  {check.command or check.title}  ({check.reason}{took})"


def context(found: ProjectContext) -> str:
    git, stack, manager = found.git, found.stack, found.stack.package_manager
    return lines(
        f"{git.root} on {git.branch or 'a detached head'} at {(git.head or 'no commit')[:10]}, "
        f"{counted(git.total_changes, 'uncommitted change')}",
        _section("Changes", (f"{change.status:9}  {change.path}" for change in git.changes[:_MOST_CHANGES])),
        _section(
            "Stack",
            [
                _listed("Languages", (fact.name for fact in stack.languages)),
                f"Package manager: {manager.name} ({manager.evidence})" if manager else None,
                _listed("Scripts", (script.command for script in stack.scripts)),
                _listed("Dependencies", (fact.name for fact in stack.dependencies)),
                *stack.problems,
            ],
        ),
        _section("Instructions", (f"{one.file}:{one.line}  {one.text}" for one in found.instructions)),
        _section("Checks that `ax project verify` would run", map(_check, found.verification)),
        _section(
            "Recurring failures",
            (
                f"{one.command}: {one.error or 'failed'} ({one.count} times in {counted(one.sessions, 'session')})"
                + (f"; then `{one.worked_next}` worked" if one.worked_next else "")
                for one in found.friction
            ),
        ),
        _section("Lessons", [note.text for note in found.lessons.items] or ["None yet; `ax ingest` finds them."]),
        _section("Open experiments", (f"{one.id}  {one.mode}  {one.title or ''}" for one in found.lessons.experiments)),
        _section("Health", _health(found.diagnostics) if found.diagnostics else ()),
    )


def _health(health: Diagnostics) -> Iterable[str]:
    yield f"{health.status}: {health.error or health.url}"
    for issue in health.issues:
        yield f"{issue.severity}: {' '.join(filter(None, (issue.title, issue.detail, issue.suggested_action)))}"


def verification(result: Verification) -> str:
    if not result.checks:
        return "Nothing to check. --all ignores the diff, and [verify] in .ax/config.toml names a project's checks."
    failed = [check for check in result.checks if check.status in ("failed", "timeout") or check.id == "diff"]
    tails = (_section(f"{check.command}:", (check.output_tail or "").split("\n")[-20:]) for check in failed)
    return lines(*map(_check, result.checks), *tails)


def harness(report: HarnessReport) -> str:
    branch = report.default_branch
    return lines(
        report.root,
        _section(
            "Layers",
            (f"{one.status:6}  {one.name:14}  {one.advice or '; '.join(one.evidence)}" for one in report.layers),
        ),
        _section(
            "Guidance",
            (
                f"{one.scope:10}  {one.harness:6}  {'tracked' if one.tracked else 'untracked':9}  {one.path}"
                for one in report.guidance
            ),
        ),
        _section(
            "Tooling",
            (
                _listed(label, (tool.name for tool in report.tooling if tool.source == source))
                for source, label in (("script", "Scripts"), ("path", "On PATH"), ("history", "Most used"))
            ),
        ),
        f"\nOn {branch.name or 'the default branch'}, agents made {counted(branch.agent_edits, 'edit')} and "
        f"{counted(branch.agent_commits, 'commit')}.",
        _section("Open proposals", (f"{one.id}  {one.form}  {one.title}" for one in report.proposals)),
    )
