"""Sessions as text."""

from axctl.present import retros
from axctl.present.output import lines, next_steps, table, when
from axctl.queries.session_detail import SessionDetail
from axctl.queries.sessions import Sessions
from axctl.rules.text import counted, one_line


def sessions(result: Sessions) -> str:
    if not result.sessions:
        return "No sessions found. Run `ax ingest`, or widen the filters."
    headers = ("id", "started_at", "source", "repo", "branch", "turns", "summary")
    rows = [(s.id, when(s.started_at), s.source, s.project, s.branch, s.turns, s.summary) for s in result.sessions]
    hidden = f"; {counted(result.hidden_subagents, 'subagent')} hidden" if result.hidden_subagents else ""
    return lines(
        table(headers, rows, shrink=("repo", "branch", "summary")),
        f"({len(rows)} of {counted(result.total_count, 'session')}{hidden})",
        next_steps(result.next),
    )


def _section(title: str, items: list[str]) -> str | None:
    return lines(f"\n## {title}\n", *items) if items else None


def session(detail: SessionDetail) -> str:
    row = detail.session
    facts = {
        "Harness": row.source,
        "Model": row.model,
        "Repository": row.project,
        "Branch": row.branch,
        "Directory": row.cwd,
        "Time": f"{when(row.started_at)} to {when(row.ended_at)}",
        "Parent": row.parent_id,
    }
    return lines(
        f"# Session {row.id}\n\n{one_line(row.summary or '', 200)}\n",
        *(f"- {name}: {value}" for name, value in facts.items() if value),
        _section("Tool calls", [f"- {tool.name}: {tool.calls}, {tool.failures} failed" for tool in detail.tools]),
        _section("Files edited", [f"- {path}" for path in detail.files_edited]),
        _section("Retro", [retros.retro(detail.retro)] if detail.retro else []),
        _section("Subagents", [f"- {one.id}: {one_line(one.summary or '', 80)}" for one in detail.subagents]),
        _section("Turns", [f"### {turn.seq}. {turn.role}\n\n{turn.text}\n" for turn in detail.turns or ()]),
        next_steps(detail.next),
    )
