"""The digests of `ax evidence` as text."""

from axctl.base.output import day, lines, table, when, wrapped
from axctl.improve.evidence import GuidanceNext, SessionSummaries, Weekly
from axctl.improve.text import evidence


def session_summary(result: SessionSummaries) -> str:
    rows = [
        (one.id, one.project, one.cwd, when(one.started_at), when(one.ended_at), one.tool_calls, one.failures)
        for one in result.sessions
    ]
    headers = ("id", "project", "cwd", "start", "end", "tool_calls", "failures")
    return table(headers, rows, shrink=("cwd",)) if rows else "No sessions yet. Run `ax ingest`."


def weekly(result: Weekly) -> str:
    parts = [
        lines(
            f"{one.kind} · {one.project or '-'} · {day(one.ts)} · {one.session_id}",
            wrapped(one.evidence, "  "),
            wrapped(f"Draft: {one.guidance}", "  "),
        )
        for one in result.signals
    ]
    return "\n\n".join(parts) or f"No signals since {day(result.since)}. `ax ingest` reads new sessions."


def guidance_next(result: GuidanceNext) -> str:
    parts = [
        lines(
            f"{one.id} · {one.project or one.scope}"
            + (f" · in {one.baseline.hits} of the last {one.baseline.size} sessions" if one.baseline else ""),
            wrapped(one.text, "  "),
            evidence(one.evidence[:3]),
        )
        for one in result.guidance
    ]
    return "\n\n".join(parts) or "No guidance is open. `ax ingest` derives it from new sessions."
