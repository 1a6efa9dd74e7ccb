"""A comparison of sessions as text."""

from axctl.base.output import dollars, duration, lines, next_steps, table, when, wrapped
from axctl.costs import text as costs
from axctl.insights.sessions.compare import Compared, Comparison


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
            "title": one.summary,
            "started": when(one.started_at),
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
        "All but turns and duration include subagents. Cost is at API list prices.",
        f"Not found: {', '.join(result.not_found)}" if result.not_found else None,
        *(_per_turn(one) for one in result.sessions if one.per_turn is not None),
        next_steps(result.next),
    )
