"""`ax team` as text."""

from axctl.base.output import day, dollars, lines, table, when, wrapped
from axctl.base.text import counted
from axctl.improve.verdicts import CHECKPOINTS
from axctl.team.reports import Costs, Lessons, Trial, Trials
from axctl.team.sync import Left, Preview, Status, Synced

_WHAT_IS_SENT = (
    "Each session sends its ids, harness, start and end, model, tokens and cost. Each mistake sends the words below, "
    "with counts, time and cost. A trial sends a hash of its lesson, and per session the arm and the outcome. "
    "Prompts, replies, file contents, whole command lines and paths outside the repository are not sent."
)


def preview(found: Preview) -> str:
    forms = sorted(
        {tuple(row[name] for name in ("subject", "mistake", "fix", "error", "edit")) for row in found.sightings}
    )
    counts = (
        counted(len(found.sessions), "session"),
        counted(len(found.sightings), "mistake"),
        counted(len(found.assignments), "trial assignment"),
        counted(len(found.trials), "trial"),
    )
    return lines(
        wrapped(_WHAT_IS_SENT),
        "",
        *(f"  {' | '.join(dict.fromkeys(filter(None, form)))}" for form in forms),
        "" if forms else None,
        f"To send: {', '.join(counts)}. With --json, `ax team sync --dry-run` prints every row.",
        f"To remove: {counted(len(found.removed_sessions), 'session')}." if found.removed_sessions else None,
    )


def _received(found: Synced | Status) -> str:
    return f"From the team: {counted(found.lessons, 'lesson')} and {counted(found.trials, 'running trial')}."


def synced(found: Synced) -> str:
    removed = f", and removed {found.removed_sessions:,}" if found.removed_sessions else ""
    return lines(f"Sent {counted(found.sent_sessions, 'session')} to {found.server}{removed}.", _received(found))


def status(found: Status) -> str:
    if not found.joined:
        return "This repository has not joined a team. `ax team join` shows what it would send."
    removals = f", {found.pending_removals:,} to remove" if found.pending_removals else ""
    return lines(
        f"Joined as machine {found.machine}. Last sync: {when(found.synced_at) if found.synced_at else 'never'}.",
        f"{counted(found.sent_sessions, 'session')} sent, {found.pending_sessions:,} pending{removals}.",
        _received(found),
    )


def left(found: Left) -> str:
    if found.purged_sessions is None:
        return "Left the team. What was sent stays on the server; `ax team leave --purge` removes it."
    return f"Left the team, and removed this machine's {counted(found.purged_sessions, 'session')} from the server."


def lessons(found: Lessons) -> str:
    if not found.lessons:
        return "No mistake has recurred in the team's sessions yet. Each machine adds its own with `ax team sync`."
    entries = []
    for lesson in found.lessons:
        counts = f"{counted(lesson.sessions, 'session')}, {counted(lesson.occurrences, 'time')}"
        origin = f"last {day(lesson.last_seen)}, from {', '.join(lesson.senders)}"
        warning = f"  Warning: it {lesson.warning}, so it is delivered only once accepted." if lesson.warning else None
        details = wrapped(f"{lesson.id}  {counts}, {dollars(lesson.cost_usd)}, {origin}", "  ")
        entries.append(lines(wrapped(lesson.text), details, warning))
    more = [f"{len(entries)} of {found.total_count}; --limit shows more."] if found.total_count > len(entries) else []
    return "\n\n".join(entries + more)


def costs(found: Costs) -> str:
    if not found.rows:
        return "The server has no session of this repository in that time. Run `ax team sync`, or widen --since."
    rows = [
        (name, *(getattr(row, field) for field in _COST_COLUMNS.values()), dollars(row.cost_usd))
        for name, row in [*((row.name, row) for row in found.rows), ("total", found.total)]
    ]
    unpriced = found.total.unpriced_tokens
    note = f"{counted(unpriced, 'token')} had no price, and are not in the cost." if unpriced else None
    return lines(table([found.by, *_COST_COLUMNS, "cost"], rows, shrink=[found.by]), note)


_COST_COLUMNS = {
    "sessions": "sessions",
    "input": "input_tokens",
    "output": "output_tokens",
    "cache read": "cache_read_tokens",
    "cache write": "cache_write_tokens",
}


def trial(found: Trial) -> str:
    heading = wrapped(f"{found.id}  {found.text or '(a lesson that this machine does not have)'}")
    locked = f"Locked as {found.locked_verdict}." if found.locked_verdict else None
    if not found.checkpoints:
        waiting = f"the first checkpoint comes at {CHECKPOINTS[0]} in each arm"
        return lines(heading, f"Finished sessions: {found.given} given, {found.withheld} withheld; {waiting}.", locked)
    rows = [
        (
            f"{one.hits}/{one.size}",
            f"{one.baseline_hits}/{one.size}",
            f"{one.difference:+.0%} ({one.difference_low:+.0%} to {one.difference_high:+.0%})",
            dollars(one.cost_per_session_usd),
            dollars(one.baseline_cost_per_session_usd),
            one.suggestion,
        )
        for one in found.checkpoints
    ]
    headers = ["given", "withheld", "difference (95%)", "cost given", "cost withheld", "suggestion"]
    step = None
    if not locked and found.suggestion != "inconclusive":
        command = f"`ax improve verdict {found.experiment_id} --set={found.suggestion} --force`, then `ax team sync`"
        step = f"To end it: {command}." if found.experiment_id else "Whoever started the trial can lock this verdict."
    return lines(heading, table(headers, rows), wrapped(found.checkpoints[-1].reason), locked, step)


def trials(found: Trials) -> str:
    empty = "The team has no trial. Start one with `ax improve accept <id> --trial`, then `ax team sync`."
    return "\n\n".join(map(trial, found.trials)) or empty
