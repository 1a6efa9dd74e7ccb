"""Lessons as text."""

import json

from axctl.base.output import day, dollars, duration, lines, next_steps, table, when, wrapped
from axctl.base.text import counted
from axctl.lessons import moments, replay_text
from axctl.lessons.listing import LessonDetail, Lessons, LessonView

_INDENT = "    "


def _facts(lesson: LessonView) -> str | None:
    if not lesson.sessions:
        return None
    cost = [counted(lesson.cost_calls, "call")] if lesson.mistake else []
    cost += [duration(lesson.cost_seconds)] if lesson.cost_seconds else []
    cost += [dollars(lesson.cost_usd)] if lesson.cost_usd is not None else []
    facts = [
        counted(lesson.sessions, "team session" if lesson.origin == "team" else "session"),
        counted(lesson.occurrences, "time"),
        cost and f"cost {', '.join(cost)}",
        f"last {day(lesson.last_seen)}",
    ]
    return _INDENT + " · ".join(fact for fact in facts if isinstance(fact, str))


def _notes(lesson: LessonView) -> list[str]:
    files = ", ".join(lesson.written_in)
    is_unwanted = files and lesson.status == "muted"
    notes = [
        lesson.warning and f"Warning: this fix {lesson.warning}.",
        lesson.status == "suggested" and lesson.held_back and f"Held back: {lesson.held_back}.",
        lesson.status == "suggested" and lesson.is_sentence and "Agents are told only once you accept it.",
        lesson.blame_path and f"{lesson.blame_path}:{lesson.blame_line} recommends the failing form.",
        lesson.retired_reason and f"{lesson.status.capitalize()}: {lesson.retired_reason}.",
        bool(lesson.muted_in) and f"Muted in {', '.join(lesson.muted_in)}.",
        is_unwanted and f"{files} still states it. `ax lessons erase {lesson.id}` takes it out.",
    ]
    return [note for note in notes if isinstance(note, str) and note]


def _entry(lesson: LessonView, first: str, obstacle_texts: list[str]) -> str:
    about = [
        lesson.id,
        lesson.kind_name,
        lesson.project or ("this machine" if lesson.scope == "machine" else "everywhere"),
    ]
    about += [f"from {lesson.source}"] if lesson.source else []
    about += lesson.standing
    if lesson.status == "suggested":
        about.append(f"ax {lesson.first_command} {lesson.id}")
    return lines(
        wrapped(lesson.text, _INDENT, first.ljust(len(_INDENT))),
        *(wrapped(note, _INDENT) for note in (*_notes(lesson), *obstacle_texts)),
        _facts(lesson),
        _INDENT + " · ".join(about),
    )


def decided(lesson: LessonView) -> str:
    """Its obstacles are among the decision's notes."""
    moment = "\n" + wrapped(f"Reminder: {moments.describe(lesson.moment)}") if lesson.moment else None
    return lines(_entry(lesson, "", []), _check(lesson), moment)


def _check(lesson: LessonView) -> str | None:
    return f"\nCheck: {json.dumps(lesson.check, ensure_ascii=False)}" if lesson.check else None


def entries(found: list[LessonView]) -> str:
    """A fault of the hooks is said once, at the end."""
    shared = dict.fromkeys(one.text for lesson in found for one in lesson.obstacles if one.cause != "no_room")
    listed = (
        _entry(lesson, f"{rank}.", [text for text in lesson.obstacle_texts if text not in shared])
        for rank, lesson in enumerate(found, 1)
    )
    return "\n\n".join([*listed, *map(wrapped, shared)])


def lessons(result: Lessons) -> str:
    if not result.lessons:
        return wrapped(
            "No lessons found. A lesson needs the same mistake in two sessions of one repository. "
            "`ax ingest` reads new sessions, and `ax demo` shows the loop on made-up ones."
        )
    shown = len(result.lessons)
    footer = f"\n{shown} of {result.total_count} lessons; --limit shows more." if shown < result.total_count else None
    crowded = wrapped(
        f"Sessions are not told {counted(len(result.crowded_out), 'lesson')} of yours, for lack of room: "
        f"{', '.join(result.crowded_out)}. Write some down, give them a moment, or mute them."
    )
    return lines(
        entries(result.lessons), footer, f"\n{crowded}" if result.crowded_out else None, next_steps(result.next)
    )


def lesson(detail: LessonDetail) -> str:
    rows = [(when(hit.ts), hit.session_id, hit.mistake, hit.fix) for hit in detail.evidence]
    what = ("failed", "then worked") if detail.lesson.mistake else ("quote",)
    hidden = sum(hit.hidden for hit in detail.evidence)
    return lines(
        decided(detail.lesson),
        wrapped(detail.reminders.text) if detail.reminders else None,
        *map(wrapped, detail.lesson.obstacle_texts),
        f"\nError: {detail.lesson.error}" if detail.lesson.error else "",
        f"Exit code 0 hid it {counted(hidden, 'time')}." if hidden else None,
        replay_text.replay(detail.replay) + "\n" if detail.replay else None,
        detail.restated,
        *(f"{day(one.made_at)}: {one.name}{', taken back' if one.undone_at else ''}." for one in detail.decisions),
        f"Delivered to {counted(len({one.session_id for one in detail.deliveries}), 'session')}.\n",
        table(("time", "session", *what), [row[: 2 + len(what)] for row in rows], shrink=what) if rows else None,
        next_steps(detail.next),
    )
