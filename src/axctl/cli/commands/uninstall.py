"""`ax uninstall`."""

import click

from axctl.base import paths
from axctl.base.errors import RefusedError
from axctl.cli import first_run
from axctl.cli.options import emit, json_flag
from axctl.setup import wiring


@click.command("uninstall")
@click.option("--purge", is_flag=True, help="Also delete ax's data: the archive of sessions, retros and decisions.")
@first_run.dry_run_flag
@first_run.yes_flag
@json_flag
def command(purge: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Take ax out of your agents. Transcripts and accepted guidance stay."""
    plan, is_purging = wiring.uninstall(), purge and not dry_run
    if is_purging and not yes:
        if not first_run.may_ask(yes):
            raise RefusedError(f"--purge deletes {paths.data()} for good. Add --yes to confirm.")
        click.confirm(f"Delete ax's data in {paths.data()} for good?", abort=True, err=True)
    done = first_run.carry_out(plan, yes=yes, dry_run=dry_run, as_json=as_json)
    closing = f"Your data is kept in {paths.data()}; --purge deletes it."
    if dry_run:
        closing = "This was a dry run, so nothing was changed."
    elif is_purging:
        left = wiring.purge()
        closing = f"Deleted ax's data in {paths.data()}." + (f" These were left: {', '.join(left)}" if left else "")
    emit(done | {"data_dir": paths.data(), "purged": is_purging}, as_json, lambda _: closing)
