"""`ax share`."""

import click

from axctl.base.errors import RefusedError
from axctl.cli.options import emit, json_flag


@click.command("share")
@click.argument("session_id")
@click.option("--dry-run", is_flag=True, help="Print the exact files, and send nothing.")
@click.option("--public", is_flag=True, help="Make the gist public, not secret.")
@click.option("--yes", is_flag=True, help="Publish. Without it, you get a preview.")
@click.option("--open", "opens", is_flag=True, help="Open the gist in a browser.")
@json_flag
def command(session_id: str, dry_run: bool, public: bool, yes: bool, opens: bool, as_json: bool) -> None:
    """Publish a redacted session as a gist, through your own gh."""
    from axctl.share import text as present
    from axctl.share.sharing import bundle_of, share

    bundle = bundle_of(session_id)
    if dry_run:
        emit(bundle, as_json, present.bundle)
        return
    result = share(bundle, is_public=public, is_confirmed=yes)
    emit(result, as_json, present.shared)
    if not result.url:
        raise RefusedError("Nothing was sent. Read the files with --dry-run, then publish with --yes")
    if opens:
        import webbrowser

        webbrowser.open(result.url)
