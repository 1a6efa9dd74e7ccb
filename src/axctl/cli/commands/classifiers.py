"""`ax classifiers`."""

import sys
from functools import partial

import click

from axctl.base.period import Period
from axctl.cli.options import COUNT, emit, json_flag, limit_flag, period_flags
from axctl.feedback import label_mining
from axctl.feedback.classifier_eval import evaluate
from axctl.insights.classifiers import catalogue
from axctl.insights.classifiers import labels as queries
from axctl.insights.classifiers import text as present
from axctl.insights.text import insight
from axctl.insights.views import why_empty
from axctl.insights.views.classified import HARNESS_CANDIDATES
from axctl.store import database
from axctl.store.short_ids import short_id


@click.group("classifiers")
def command() -> None:
    """The local rules that label what you say to agents."""


@command.command("list")
@json_flag
def list_(as_json: bool) -> None:
    """Each classifier, with its labels and targets."""
    emit(catalogue.catalogue(), as_json, present.catalogue)


@command.command("eval")
@click.option("--path", metavar="FILE|DIR", help="Your own fixtures, in place of the bundled ones.")
@json_flag
def eval_(path: str | None, as_json: bool) -> None:
    """Run fixtures. It exits 1 when a case fails."""
    result = evaluate(path)
    emit(result, as_json, present.evaluation)
    if result.failed:
        sys.exit(1)


@command.command()
@click.argument("turn_id")
@json_flag
def explain(turn_id: str, as_json: bool) -> None:
    """Why a turn got its labels, or none."""
    with database.reading() as store:
        emit(queries.explain(store, turn_id), as_json, present.explanation)


@command.command()
@json_flag
def graph(as_json: bool) -> None:
    """How much of the graph each classifier has labelled."""
    with database.reading() as store:
        emit(queries.coverage(store), as_json, present.coverage)


@command.command()
@json_flag
def lifecycle(as_json: bool) -> None:
    """Whether each classifier is ready, and what to run next."""
    with database.reading() as store:
        emit(catalogue.lifecycle(store), as_json, present.lifecycle)


@command.command("label-mining")
@period_flags(14)
@click.option("--limit", type=COUNT, metavar="N", default=500, help="Look at the newest N turns (500).")
@click.option("--review-limit", type=COUNT, metavar="N", default=80, help="Write at most N of them (80).")
@click.option("--out", metavar="FILE", help="Where to write; the default is in the data directory.")
@click.option("--apply", "reviewed", metavar="FILE", help="Store a reviewed file. Its labels override the rules.")
@json_flag
def mine(period: Period, limit: int, review_limit: int, out: str | None, reviewed: str | None, as_json: bool) -> None:
    """Write unlabelled and doubtful turns to a file for review."""
    if reviewed and out:
        raise click.UsageError("--apply reads a file and --out writes one; give only one of them")
    with database.writing() as store:
        if reviewed:
            emit(label_mining.apply(store, reviewed), as_json, present.applied)
        else:
            found = label_mining.mine(store, period, limit=limit, review_limit=review_limit, out=out)
            emit(found, as_json, present.mined)


@command.command("workflow-candidates")
@limit_flag(10)
@click.option("--examples", type=COUNT, metavar="N", default=3, help="Examples for each candidate (3).")
@click.option("--classifier", metavar="KEY", help="Only this classifier's results.")
@click.option("--search", metavar="TEXT", help="Only turns, labels and actions that hold this text.")
@json_flag
def workflow_candidates(limit: int, examples: int, classifier: str | None, search: str | None, as_json: bool) -> None:
    """Recurring feedback that should change your setup."""
    with database.reading() as store:
        rows = queries.workflow_candidates(store, limit=limit, examples=examples, classifier=classifier, search=search)
        filtered = "Nothing matches. Leave out `--classifier` or `--search`." if classifier or search else None
        advice = None if rows else filtered or why_empty(store, HARNESS_CANDIDATES)
        emit(rows, as_json, lambda found: insight(HARNESS_CANDIDATES, found, partial(short_id, store), advice))
