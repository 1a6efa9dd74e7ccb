"""`ax learn`."""

import os
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from axctl.base.errors import AxError, RefusedError
from axctl.cli.consent import may_send
from axctl.cli.first_answer import read_for_answer
from axctl.cli.options import COUNT, emit, json_flag, warn
from axctl.store import database

if TYPE_CHECKING:
    from axctl.lessons.learning.run import Learning


@click.command("learn")
@click.option("--all", "every", is_flag=True, help="Every repository, and not only this one.")
@click.option("--agent", metavar="NAME", help="The agent to ask. The default is the installed one that you use most.")
@click.option("--model", metavar="NAME", help="The model that the agent is to use, in place of its usual one.")
@click.option("--ai", is_flag=True, help="Ask the [ai] endpoint in your settings.")
@click.option("--packets", type=click.Path(file_okay=False), help="Write requests here, and read their answers.")
@click.option("--yes", is_flag=True, help="Send without asking.")
@click.option("--dry-run", is_flag=True, help="Only say what would be sent, and its price.")
@click.option("--max-usd", type=click.FloatRange(0), metavar="N", help="Stop before the estimate passes this.")
@click.option("--timeout", type=COUNT, metavar="SECONDS", default=600, help="How long one answer may take (600).")
@json_flag
def command(
    every: bool,
    agent: str | None,
    model: str | None,
    ai: bool,
    packets: str | None,
    yes: bool,
    dry_run: bool,
    max_usd: float | None,
    timeout: int,
    as_json: bool,
) -> None:
    """Have your own agent read what you typed, and suggest what you keep saying."""
    from axctl.ingest.freshness import freshness
    from axctl.lessons.delivery import refresh_briefing
    from axctl.lessons.learning import choosing, outcome, text
    from axctl.lessons.learning.packets import Packets
    from axctl.lessons.learning.run import Learning, only_run

    if sum(map(bool, (agent or model, ai, packets))) > 1:
        raise RefusedError("Give only one of --agent (with or without --model), --ai and --packets")
    read_for_answer(here=not every)
    with (
        nullcontext() if dry_run or packets else only_run(),
        database.reading() if dry_run else database.writing() as store,
    ):
        if notice := freshness(store).notice:
            warn(notice)
        repositories = choosing.repositories(store, os.getcwd(), every=every)
        asked = None if packets else choosing.model(store, agent, model, timeout, use_endpoint=ai, needed=not dry_run)
        learning = Learning(store, repositories, os.getcwd(), asked)
        if dry_run:
            emit(learning.estimate(), as_json, text.estimate)
            return
        if asked and not _may_send(learning, yes, max_usd):
            return
        try:
            if packets:
                learning.through_files(Packets(packets))
            elif asked:
                learning.by_asking(asked, max_usd, warn)
        except AxError as error:
            raise AxError(f"{error}\n{text.kept(learning.progress.answered)}") from error
        finally:
            if learning.progress.answered:
                refresh_briefing(store)
        done = outcome.of(learning, repositories)
    emit(done, as_json, text.learned)
    if done.problems:
        if asked:
            warn("\n".join([*done.problems, text.kept(done.requests_answered)]))
        sys.exit(1)
    if done.is_done and done.suggested and not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        from axctl.cli.reviewing import review_on_terminal

        review_on_terminal(None if every else repositories[0])


def _may_send(learning: "Learning", yes: bool, max_usd: float | None) -> bool:
    from axctl.lessons.learning import text

    if not (estimate := learning.estimate()).input_tokens:
        return True
    is_unpriced = max_usd is not None and estimate.cost_usd is None
    refusal = "The model's price is not known, so --max-usd cannot hold. Name one with --model." if is_unpriced else ""
    return may_send(text.estimate(estimate), yes=yes, refusal=refusal)
