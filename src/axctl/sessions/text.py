"""Lists of sessions as text."""

from axctl.base.output import dollars, lines, next_steps, table, when, width, wrapped
from axctl.base.text import counted
from axctl.sessions.listing import Sessions

# The terminal width from which a list has room for the branch.
_WIDE = 100


def sessions(result: Sessions) -> str:
    scope = f" ({result.scope})" if result.scope else ""
    hidden = f"; {counted(result.hidden_subagents, 'subagent')} hidden, see --include-subagents"
    hidden = hidden if result.hidden_subagents else ""
    if not result.sessions:
        return wrapped(f"No sessions found{scope}{hidden}. Run `ax ingest`, or widen the window or the filters.")
    rows = [
        {
            "id": row.short_id,
            "produced": row.produced,
            "started_at": when(row.started_at),
            "source": row.source,
            "repo": row.project,
            "branch": row.branch,
            "turns": row.turns,
            "cost": None if row.cost_usd is None else dollars(row.cost_usd),
            "summary": row.summary,
        }
        for row in result.sessions
    ]
    has_producer, is_wide = any(row.produced for row in result.sessions), width() >= _WIDE
    optional = {
        "produced": has_producer,
        "branch": is_wide,
        "cost": is_wide or not has_producer,
        "repo": is_wide or not has_producer,
    }
    headers = [name for name in rows[0] if optional.get(name, True)]
    return lines(
        table(headers, ([row[name] for name in headers] for row in rows), shrink=("repo", "branch", "summary")),
        wrapped(f"{len(rows)} of {counted(result.total_count, 'session')}{scope}{hidden}"),
        next_steps(result.next),
    )
