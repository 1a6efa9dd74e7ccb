"""`ax recall`."""

import os

import click

from axctl import paths
from axctl.cli.options import emit, json_flag, limit_flag
from axctl.present import recall as present
from axctl.queries.common import repository_here
from axctl.queries.recall import recall
from axctl.store import database


@click.command("recall")
@click.argument("words", nargs=-1, required=True)
@click.option("--scope", type=click.Choice(["here", "all"]), help="The default is here inside a repository.")
@limit_flag(50)
@json_flag
def command(words: tuple[str, ...], scope: str | None, limit: int, as_json: bool) -> None:
    """Search everything that was said."""
    is_here = scope == "here" if scope else bool(paths.checkout_root(os.getcwd()))
    with database.reading() as store:
        found = recall(store, " ".join(words), repository_id=repository_here(store) if is_here else None, limit=limit)
    emit(found, as_json, present.recall)
