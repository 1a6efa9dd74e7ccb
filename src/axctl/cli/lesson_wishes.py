"""`ax lessons add` and `ax lessons review`."""

import os
import sys
from typing import IO

import click

from axctl.cli.options import emit, json_flag
from axctl.store import database


@click.command()
@click.option("--from-file", type=click.File("rb"), required=True, help="The lesson as JSON; - reads standard input.")
@json_flag
def add(from_file: IO[bytes], as_json: bool) -> None:
    """Suggest a lesson, as an agent or a model. Its quotes are verified, and its check is replayed."""
    from axctl.lessons.delivery import refresh_briefing
    from axctl.lessons.learning import proposing, proposing_text

    proposed = proposing.read(from_file.read(proposing.LARGEST_INPUT + 1))
    with database.writing() as store:
        done = proposing.add(store, proposed)
        refresh_briefing(store)
    emit(done, as_json, proposing_text.added)


@click.command()
@click.option("--all", "every", is_flag=True, help="Those of every repository, and not only this one.")
@json_flag
def review(every: bool, as_json: bool) -> None:
    """Decide on each suggestion with one key. Without a terminal it lists them."""
    from axctl.cli.reviewing import review_on_terminal
    from axctl.improve.review import suggestions, suggestions_text

    with database.reading() as store:
        repository_id = None if every else suggestions.repository_meant(store, os.getcwd())
        if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            emit(suggestions.waiting(store, repository_id), as_json, suggestions_text.waiting)
            return
    review_on_terminal(repository_id)
