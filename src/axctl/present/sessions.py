"""Lists and comparisons of sessions as text."""

from axctl.present import costs
from axctl.present.output import dollars, duration, lines, next_steps, table, when, width, wrapped
from axctl.queries.session_compare import Compared, Comparison
from axctl.queries.sessions import Sessions
from axctl.rules.text import counted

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
            "summary": row.summary,
        }
        for row in result.sessions
    ]
    has_producer, is_wide = any(row.produced for row in result.sessions), width() >= _WIDE
    optional = {"produced": has_producer, "branch": is_wide, "repo": is_wide or not has_producer}
    headers = [name for name in rows[0] if optional.get(name, True)]
    return lines(
        table(headers, ([row[name] for name in headers] for row in rows), shrink=("repo", "branch", "summary")),
        wrapped(f"{len(rows)} of {counted(result.total_count, 'session')}{scope}{hidden}"),
        next_steps(result.next),
    )


def _per_turn(session: Compared) -> str:
    rows = [
        (
            t.seq,
            t.role,
            duration(t.gap_seconds),
            t.tokens,
            None if t.tokens is None else dollars(t.cost_usd),
            t.has_error,
        )
        for t in session.per_turn or ()
    ]
    return lines("", f"Turns of {session.id}", table(("turn", "role", "gap", "tokens", "cost", "error"), rows))


def comparison(result: Comparison) -> str:
    def column(one: Compared) -> dict[str, str | None]:
        star = {axis: " *" if winner == one.id else "" for axis, winner in result.winners.items()}
        tokens = costs.tokens(one.spend)
        counts = ("tool_errors", "corrections", "interruptions", "commits")
        return {
            "source": one.source,
            "model": one.model,
            "duration": duration(one.duration_seconds) + star["fastest"],
            "turns": f"{one.turns:,}",
            "tool calls": f"{one.tool_calls:,}",
            "tokens": f"{tokens:,}{star['fewest_tokens']}" if isinstance(tokens, int) else tokens,
            "cost": costs.cost(one.spend) + star["cheapest"],
            **{name.replace("_", " "): f"{getattr(one, name):,}" for name in counts},
            "noise": f"{one.noise:,}{star['cleanest']}",
        }

    names = {one.id: one.short_id or one.id for one in result.sessions}
    columns = [column(one) for one in result.sessions]
    rows = [(label, *(values[label] for values in columns)) for label in columns[0]]
    winners = ", ".join(f"{axis}: {names[id] if id else 'no winner'}" for axis, id in result.winners.items())
    return lines(
        table(("", *names.values()), rows, shrink=list(names.values())),
        "",
        wrapped(f"* {winners}"),
        "Tokens and cost include subagents, at API list prices.",
        f"Not found: {', '.join(result.not_found)}" if result.not_found else None,
        *(_per_turn(one) for one in result.sessions if one.per_turn is not None),
        next_steps(result.next),
    )
