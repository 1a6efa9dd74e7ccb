"""Lessons as text."""

from axctl.base.output import day, dollars, duration, lines, next_steps, table, when, wrapped
from axctl.base.text import counted
from axctl.lessons.listing import LessonDetail, Lessons, LessonView

_INDENT = "    "


def _entry(lesson: LessonView, first: str) -> str:
    cost = [counted(lesson.cost_calls, "call")]
    cost += [duration(lesson.cost_seconds)] if lesson.cost_seconds else []
    cost += [dollars(lesson.cost_usd)] if lesson.cost_usd is not None else []
    facts = [
        counted(lesson.sessions, "team session" if lesson.origin == "team" else "session"),
        counted(lesson.occurrences, "time"),
        f"cost {', '.join(cost)}",
        f"last {day(lesson.last_seen)}",
    ]
    about = [lesson.id, lesson.kind, lesson.project or ("this machine" if lesson.scope == "machine" else "everywhere")]
    if lesson.proposal_status == "open":
        about.append(f"ax improve accept {lesson.proposal_id}")
    notes = [
        lesson.warning and f"Warning: this fix {lesson.warning}. Agents are told only once you accept it.",
        lesson.blame_path and f"{lesson.blame_path}:{lesson.blame_line} recommends the failing form.",
        lesson.retired_reason and f"Retired: {lesson.retired_reason}.",
    ]
    return lines(
        wrapped(lesson.text, _INDENT, first.ljust(len(_INDENT))),
        *(wrapped(note, _INDENT) for note in notes if note),
        _INDENT + " · ".join(facts),
        _INDENT + " · ".join(about),
    )


def entries(found: list[LessonView]) -> str:
    return "\n\n".join(_entry(lesson, f"{rank}.") for rank, lesson in enumerate(found, 1))


def lessons(result: Lessons) -> str:
    if not result.lessons:
        return wrapped(
            "No lessons found. A lesson needs the same mistake in two sessions of one repository. "
            "`ax ingest` reads new sessions, and `ax demo` shows the loop on made-up ones."
        )
    shown = len(result.lessons)
    footer = f"\n{shown} of {result.total_count} lessons; --limit shows more." if shown < result.total_count else None
    return lines(entries(result.lessons), footer, next_steps(result.next))


def lesson(detail: LessonDetail) -> str:
    rows = [(when(hit.ts), hit.session_id, hit.mistake, hit.fix) for hit in detail.evidence]
    hidden = sum(hit.hidden for hit in detail.evidence)
    return lines(
        _entry(detail.lesson, ""),
        f"\nError: {detail.lesson.error}",
        f"Exit code 0 hid it {counted(hidden, 'time')}." if hidden else None,
        f"Delivered to {counted(len({one.session_id for one in detail.deliveries}), 'session')}.\n",
        table(("time", "session", "failed", "then worked"), rows, shrink=("failed", "then worked")),
        next_steps(detail.next),
    )
