"""`ax export`."""

import click

from axctl.base.output import table
from axctl.cli.options import comma_list, emit, json_flag, warn
from axctl.setup.export import export
from axctl.store import database


@click.command("export")
@click.option("--format", type=click.Choice(["jsonl", "parquet"]), default="jsonl", help="The files' format (jsonl).")
@click.option("--out-dir", "--out", type=click.Path(file_okay=False), default="ax-export", help="Where (ax-export).")
@click.option("--tables", metavar="A,B", help="Only these tables.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@json_flag
def command(format: str, out_dir: str, tables: str | None, force: bool, as_json: bool) -> None:
    """Write the graph's tables as files. They hold prompts and tool output, so treat them like the transcripts."""
    with database.reading() as store:
        files = export(store, out_dir, format, comma_list(tables), force=force)
    emit({"tables": files}, as_json, lambda _: table(["file", "rows"], [(one.path, one.rows) for one in files]))
    if not any(one.rows for one in files):
        warn("The files are empty. `ax ingest` fills the graph.")
