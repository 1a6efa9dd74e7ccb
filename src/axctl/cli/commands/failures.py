"""`ax failures`."""

import click

from axctl.cli.options import emit, json_flag, limit_flag, scope_flags
from axctl.store import database
from axctl.store.scope import Scope


@click.command("failures")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@scope_flags(source=True)
@click.option("--all", "every", is_flag=True, help="Also those that were mended, or met only once.")
@limit_flag(20)
@json_flag
def command(words: tuple[str, ...], scope: Scope, every: bool, limit: int, as_json: bool) -> None:
    """The tests and errors that still fail, and what was said of each.

    TEXT finds one, mended or not, by part of its name or from a run's output.
    """
    from axctl.memory.failures.listing import failures
    from axctl.memory.failures.text import as_text

    text = " ".join(words).strip() or None
    with database.reading() as store:
        emit(failures(store, scope, text, every=every, limit=limit), as_json, lambda found: as_text(found, text))
