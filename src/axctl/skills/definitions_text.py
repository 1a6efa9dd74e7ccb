"""Installed skills and agents, and changes to them, as text."""

import os
from collections.abc import Sequence

from axctl.base.output import lines, table, wrapped
from axctl.skills.briefs import Briefs
from axctl.skills.definitions import Moved, Reconciled, Scoped
from axctl.skills.inventory import InstalledAgent, InstalledSkill
from axctl.skills.text import named_table

_WHY_SKIPPED = {
    "empty": "the scan found nothing",
    "incomplete": "a read failed",
    "implausible": "more than half would go",
}


def _status(row: InstalledSkill | InstalledAgent) -> str:
    return f"{row.status} (deleted)" if row.deleted_at else row.status


def _problems(rows: Sequence[InstalledSkill | InstalledAgent]) -> list[str]:
    return [wrapped(f"Note: {row.path}: {row.problem}") for row in rows if row.problem and row.status != "orphan"]


def skills(found: list[InstalledSkill]) -> str:
    if not found:
        return wrapped("No installed skill matches. --all-scopes adds other repositories' skills and built-in tools.")
    rows = [(r.name, r.source, r.scope, ",".join(r.agents) or None, r.fired, _status(r)) for r in found]
    headers = ("name", "source", "scope", "agents", "fired", "status")
    return lines(named_table(headers, rows, shrink=("agents",)), *_problems(found))


def agents(found: list[InstalledAgent]) -> str:
    if not found:
        return wrapped(
            "No agent was found. Agents are Markdown files in ~/.claude/agents or a repository's .claude/agents."
        )
    rows = [(r.name, r.scope, r.model, ",".join(r.skills) or None, _status(r)) for r in found]
    return lines(table(("name", "scope", "model", "skills", "status"), rows, shrink=("skills",)), *_problems(found))


def moved(found: Moved) -> str:
    return f"{found.outcome} {found.name}: {found.path}"


def scoped(found: Scoped) -> str:
    return f"{found.outcome} {found.agent}: skills: [{', '.join(found.skills)}]"


def reconciled(found: Reconciled) -> str:
    counts = f"tombstoned {found.tombstoned}, resurrected {found.resurrected}, touched {found.touched}"
    return lines(
        counts + " (dry run)" * found.dry_run,
        *(
            wrapped(
                f"Skipped {s.scope} as {s.reason}: {_WHY_SKIPPED[s.reason]}. Missing: {', '.join(s.missing)}", "  ", ""
            )
            for s in found.skipped
        ),
    )


def _briefs(found: Briefs) -> str:
    width = max(len(row.status) for row in found.rows) + 2
    described = ((row.status, os.path.basename(row.path), row.error or ", ".join(row.roles)) for row in found.rows)
    return lines(
        f"In {found.directory}{' (dry run; nothing changed)' * found.dry_run}:",
        *(
            wrapped(f"{name}: {note}" if note else name, " " * width, status.ljust(width))
            for status, name, note in described
        ),
    )


def classified(found: Briefs) -> str:
    if not found.rows:
        return wrapped("No skill with 3 or more invocations lacks a role. Name one, or run `ax ingest`.")
    verb = "Check" if any(row.roles for row in found.rows) else "Fill in"
    return lines(_briefs(found), None if found.dry_run else f"{verb} each brief, then run `ax skills lint`.")


def linted(found: Briefs) -> str:
    return _briefs(found) if found.rows else f"No brief is in {found.directory}. `ax skills classify` writes them."
