"""`ax remember`."""

import os
from dataclasses import replace

import click

from axctl.base import paths
from axctl.base.errors import AxError, RefusedError
from axctl.cli.first_answer import read_for_answer
from axctl.cli.options import emit, json_flag
from axctl.store import database
from axctl.store.lookup import repository_here


@click.command("remember")
@click.argument("text", nargs=-1, required=True)
@click.option("--global", "everywhere", is_flag=True, help="In every repository, and not only this one.")
@click.option("--check", metavar="JSON", help="A check that says when the wish is broken.")
@click.option("--moment", metavar="JSON", help="The prompts, commands or files at which a session is reminded of it.")
@click.option("--write", is_flag=True, help="Also put it in the instruction file.")
@json_flag
def command(
    text: tuple[str, ...], everywhere: bool, check: str | None, moment: str | None, write: bool, as_json: bool
) -> None:
    """Say something once, and have every later session told."""
    from axctl.improve import decisions
    from axctl.improve.remembering import remember
    from axctl.improve.verbs import Choice
    from axctl.lessons.arrival import crowded_out
    from axctl.lessons.learning import proposing_text
    from axctl.lessons.policy import Policy

    read_for_answer(here=not everywhere)
    with database.writing() as store:
        try:
            repository_id = None if everywhere else repository_here(store)
        except RefusedError as error:
            raise RefusedError(f"{error}. Add --global to have it told everywhere.") from error
        root = repository_id and paths.checkout_root(os.getcwd())
        done = remember(store, " ".join(text), repository_id, check, moment, root)
        if write and done.status == "told":
            try:
                written = decisions.decide(store, done.id, Choice("write"))
            except AxError as error:
                raise AxError(f"It is remembered as {done.id}, but was not written down. {error}") from error
            left_out = crowded_out(store, Policy(store), repository_id)
            done = replace(done, written_in=written.target, obstacles=written.obstacles, crowded_out=left_out)
    emit(done, as_json, proposing_text.added)
