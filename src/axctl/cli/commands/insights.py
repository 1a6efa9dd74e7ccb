"""`ax insights`."""

from functools import partial

import click

from axctl.cli.options import emit, json_flag, limit_flag, scope_flags, warn
from axctl.insights import text as present
from axctl.insights.views import DEFAULT_LIMIT, DEFAULT_VIEW, GROUPS, INSIGHTS, has_sessions, insight, why_empty
from axctl.store import database
from axctl.store.scope import Scope
from axctl.store.short_ids import short_id

# `\b` keeps Click from joining a paragraph's lines.
_VIEWS = "\n\n".join(
    "\n".join(["\b", f"{group}:", *(f"  {view.name:<22} {view.question}" for view in views)])
    for group, views in GROUPS.items()
)


@click.command("insights", epilog=_VIEWS)
@click.argument(
    "name",
    metavar="[VIEW]",
    default=DEFAULT_VIEW,
    shell_complete=lambda _context, _parameter, start: [name for name in INSIGHTS if name.startswith(start)],
)
@limit_flag(DEFAULT_LIMIT)
@scope_flags()
@json_flag
def command(name: str, limit: int, scope: Scope, as_json: bool) -> None:
    """Answer one question about the graph. The default view is repositories."""
    view, is_filtered = insight(name), bool(scope)
    if is_filtered and not view.is_filtered:
        warn(f"{name} is about the whole graph, so a period or a project changes nothing.")
    with database.reading() as store:
        rows = view.rows(store, scope, limit=limit)
        advice = None if rows and has_sessions(store) else why_empty(store, view, is_filtered=is_filtered)
        if view.rest and not advice:
            advice = view.rest(store, scope, rows)
        emit(rows, as_json, lambda found: present.insight(view, found, partial(short_id, store), advice))
