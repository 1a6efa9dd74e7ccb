"""`ax handoff`."""

import os
import time
from typing import TYPE_CHECKING

import click

from axctl.base.errors import RefusedError
from axctl.base.text import counted
from axctl.cli.consent import may_send
from axctl.cli.options import COUNT, emit, json_flag, warn
from axctl.store import database
from axctl.store.database import Store

if TYPE_CHECKING:
    from axctl.memory.handoff.handoff import Handoff, Thread

_MOST_TRANSCRIPTS_READ = 500
_LONGEST_WAIT_SECONDS = 10


@click.command("handoff")
@click.argument("session", required=False)
@click.option("--branch", metavar="NAME", help="The work on this branch.")
@click.option("--pr", type=COUNT, metavar="N", help="The work on this pull request.")
@click.option("--to", metavar="AGENT", help="Open this agent to carry the work on.")
@click.option("--ai", is_flag=True, help="Have your own agent condense it. It asks before it sends anything.")
@click.option("--agent", metavar="NAME", help="With --ai, the agent to ask. The default is the one that you use most.")
@click.option("--model", metavar="NAME", help="With --ai, the model that the agent is to use.")
@click.option("--yes", is_flag=True, help="With --ai, send without asking.")
@click.option("--max-chars", type=COUNT, metavar="N", default=9_000, help="At most N characters (9,000).")
@json_flag
def command(
    session: str | None,
    branch: str | None,
    pr: int | None,
    to: str | None,
    ai: bool,
    agent: str | None,
    model: str | None,
    yes: bool,
    max_chars: int,
    as_json: bool,
) -> None:
    """Where the work on this branch stands, for whoever carries it on."""
    from axctl.memory.handoff import handoff, opening

    if (agent or model) and not ai:
        raise RefusedError("--agent and --model go with --ai. To open an agent, use --to.")
    if to is not None and as_json:
        raise RefusedError("Give --to or --json, not both")
    program = None if to is None else opening.program_of(to)
    _catch_up(session)
    with database.reading() as store:
        thread = handoff.chosen_thread(store, os.getcwd(), session, branch, pr)
        found = handoff.written_plainly(store, thread, os.getcwd(), max_chars)
        if program:
            # Before anything is paid for.
            opening.directory_for(found)
        if ai:
            found = _condensed(store, thread, max_chars, agent, model, yes) or found
    if not program:
        emit(found, as_json, lambda result: result.text)
        return
    words, directory = opening.prepare(program, found)
    warn(f"Opening {to} in {directory}, with the handoff of {counted(len(found.sessions), 'session')}.")
    os.chdir(directory)
    os.execve(words[0], words, os.environ | {"PWD": directory})


def _catch_up(session: str | None) -> None:
    """The session to hand over has often only just stopped."""
    from axctl.ingest import lock
    from axctl.ingest.freshness import catch_up
    from axctl.memory.handoff.handoff import directory_to_read

    # Its end has then started an ingest.
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while lock.is_held() and time.monotonic() < deadline:
        time.sleep(0.05)
    with database.reading() as store:
        directory = directory_to_read(store, os.getcwd(), session)
        if not (directory and _has_unread(store, directory)):
            return
    if warning := catch_up(directory, _MOST_TRANSCRIPTS_READ):
        warn(warning)


def _has_unread(store: Store, directory: str) -> bool:
    """Asking git whose a transcript is takes longer than the handoff, so only those that changed are placed."""
    from axctl.ingest import transcripts
    from axctl.ingest.here import in_repository
    from axctl.store.stages import Request

    listing = transcripts.Listing(store, Request())
    changed = [unit for name in transcripts.NAMES for unit in listing.pending(name, listing.units(name))]
    return bool(in_repository(store, changed, directory))


def _condensed(
    store: Store, thread: "Thread", max_chars: int, agent: str | None, name: str | None, yes: bool
) -> "Handoff | None":
    """None when the user declines."""
    from axctl.memory.handoff import condensing, handoff

    model = condensing.chosen_model(store, agent, name)
    work = handoff.work_of(store, thread, os.getcwd(), condensing.MOST_SENT // 3)
    sent = condensing.material(work, model.room)
    if not may_send(condensing.estimate(store, work, sent, model), yes=yes):
        return None
    text, dropped = condensing.markdown(work, sent, condensing.ask(work, sent, model), max_chars)
    if dropped:
        warn(f"Dropped {counted(dropped, 'point')} whose quote is not in the record.")
    return handoff.written(store, thread, os.getcwd(), text)
