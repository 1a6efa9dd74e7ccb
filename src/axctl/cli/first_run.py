"""The steps that `ax install` and `ax setup` share."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from axctl.cli.options import emit, say, warn

if TYPE_CHECKING:
    from axctl.harnesses.declaration import Harness
    from axctl.setup.plan import SetupPlan

_FIRST_LESSONS = 3

yes_flag = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
agents_flag = click.option(
    "--agents", metavar="A,B", help="Of claude-code, codex, opencode, pi, cursor, gemini, copilot (those found)."
)
skills_flag = click.option(
    "--skills",
    metavar="A,B",
    help="Exactly these of ax's skills: names, `default` (ax-retro, ax-learn, ax-memory) or `all`.",
)
no_ingest_flag = click.option("--no-ingest", is_flag=True, help="Do not read the history yet.")
dry_run_flag = click.option("--dry-run", is_flag=True, help="List the changes, and make none.")


def may_ask(yes: bool) -> bool:
    return not yes and sys.stdin.isatty()


def carry_out(plan: "SetupPlan", *, yes: bool, dry_run: bool, as_json: bool) -> dict[str, Any]:
    """Show the changes, ask on a terminal, and make them."""
    from axctl.setup import text as present

    if not as_json:
        say(present.plan(plan))
    if plan.changes and not dry_run:
        if may_ask(yes):
            if as_json:
                warn(present.plan(plan))
            click.confirm("Make these changes?", default=True, abort=True, err=True)
        plan.apply()
    return {"dry_run": dry_run, "changes": plan.changes, "notes": plan.notes}


def asked_harnesses(found: Sequence["Harness"]) -> list["Harness"]:
    return [one for one in found if click.confirm(f"Add ax's skills to {one.label}?", default=True, err=True)]


def finish(done: dict[str, Any], *, with_ingest: bool, as_json: bool) -> None:
    """Ingest, check, show the first lessons, and offer `ax learn`."""
    from axctl.base import output
    from axctl.cli import progress
    from axctl.ingest import pipeline
    from axctl.ingest import text as ingest
    from axctl.lessons import text as lessons
    from axctl.lessons.learning.pricing import closing_offer
    from axctl.lessons.listing import lessons as find_lessons
    from axctl.setup import text as install
    from axctl.setup.doctor import diagnose
    from axctl.store import database

    report = None
    if with_ingest:
        with progress.listener("auto") as listener:
            report = pipeline.ingest(None, listener)
    diagnosis = diagnose()
    with database.reading() as store:
        found, learning = find_lessons(store, limit=_FIRST_LESSONS), closing_offer(store, os.getcwd())
    parts = [ingest.report(report) if report else None, install.diagnosis(diagnosis), lessons.lessons(found), learning]
    result = done | {"ingest": report, "checks": diagnosis.checks, "lessons": found.lessons}
    emit(result, as_json, lambda _: output.lines(*(f"\n{part}" for part in parts if part)))
    if not diagnosis.ok:
        sys.exit(1)
