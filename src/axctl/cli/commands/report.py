"""`ax report`."""

import click

from axctl.cli.options import emit, json_flag, limit_flag, scope_flags
from axctl.costs.repricing import priced_graph
from axctl.store.scope import Scope
from axctl.web.report import Written, write_report


def _as_text(written: Written) -> str:
    totals = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in vars(written.totals).items())
    advice = "" if written.totals.sessions else "\nNo session is in it. Run `ax ingest`, or widen the filters."
    return f"{written.path}\n{totals}{advice}"


@click.command("report")
@click.option("--out", metavar="FILE", help="Where to write it (report.html in the data directory).")
@scope_flags(source=True)
@limit_flag(12)
@json_flag
def command(out: str | None, scope: Scope, limit: int, as_json: bool) -> None:
    """Write the digest of a period (all time) as one HTML file to send."""
    with priced_graph() as store:
        emit(write_report(store, scope, out, limit), as_json, _as_text)
