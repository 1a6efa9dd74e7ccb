"""`ax report`."""

import click

from axctl.cli.options import emit, json_flag, limit_flag
from axctl.store import database
from axctl.web.report import Written, write_report


def _as_text(written: Written) -> str:
    totals = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in vars(written.totals).items())
    advice = "" if written.totals.sessions else "\nThe graph has no sessions. `ax ingest` reads them."
    return f"{written.path}\n{totals}{advice}"


@click.command("report")
@click.option("--out", metavar="FILE", help="Where to write it (report.html in the data directory).")
@limit_flag(12)
@json_flag
def command(out: str | None, limit: int, as_json: bool) -> None:
    """Write one self-contained HTML file about the graph."""
    with database.reading() as store:
        emit(write_report(store, out, limit), as_json, _as_text)
