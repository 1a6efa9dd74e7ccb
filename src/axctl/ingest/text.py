"""An ingest's plan and result as text."""

from collections import Counter

from axctl.base.output import duration, lines, table
from axctl.base.text import counted
from axctl.ingest.pipeline import Ingested
from axctl.ingest.plan import SourcePlan

_MOST_FILES_NAMED = 10


def plan(sources: list[SourcePlan]) -> str:
    rows = [
        (one.source, one.files, one.bytes / 1e6, one.pending_files, duration(one.estimated_seconds)) for one in sources
    ]
    return table(("source", "files", "MB", "pending", "estimate"), rows)


def report(result: Ingested) -> str:
    if result.status == "queued":
        return f"Another ingest is running (pid {result.holder_pid}). It will take this request when it is done."
    read = [stage for stage in result.stages if "read" in stage.counts]
    totals = sum((Counter(stage.counts) for stage in read), Counter[str]())
    took = duration(result.duration_ms / 1000)
    if not totals["read"] and (replayed := sum(stage.counts.get("replayed", 0) for stage in result.stages)):
        return f"Nothing new to read. Applied today's rules to {counted(replayed, 'stored session')} ({took})."
    if not totals["read"]:
        return f"Nothing new in {counted(totals['files'], 'transcript')} ({took})."
    sources = ", ".join(f"{stage.stage} {stage.counts['read']:,}" for stage in read if stage.counts["read"])
    return (
        f"Read {counted(totals['read'], 'transcript')} ({sources}) in {took}: "
        f"{counted(totals['turns'], 'turn')}, {counted(totals['tool_calls'], 'tool call')}."
    )


def warnings(result: Ingested) -> str:
    counts = Counter(problem.path for problem in result.skipped)
    first = {problem.path: problem for problem in reversed(result.skipped)}
    named = [
        f"Skipped {counted(count, 'line')} of {path}; line {first[path].line}: {first[path].reason}"
        if first[path].line
        else f"Skipped {path}: {first[path].reason}"
        for path, count in list(counts.items())[:_MOST_FILES_NAMED]
    ]
    more = len(counts) - len(named)
    return lines(
        *named,
        f"and more in {counted(more, 'other file')}; --json lists them all" if more else None,
        *(f"Stage {stage.stage} failed: {stage.error}" for stage in result.stages if stage.error),
    )
