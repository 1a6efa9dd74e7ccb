"""A suggestion, as text."""

import os

from axctl.base.output import day, lines, next_steps, wrapped
from axctl.base.text import counted, one_line
from axctl.improve.review.suggestions import Quote, Suggestion, Suggestions
from axctl.lessons.learning.links import Link
from axctl.lessons.listing import LessonView
from axctl.lessons.replay import Replay

NONE_WAITING = "No suggestion is waiting."
_LONGEST_QUOTE = 200
_RELATIONS = {"states": "Already in", "contradicts": "Goes against"}


def _how_often(lesson: LessonView) -> str:
    if not lesson.sessions:
        return "A rule in your instructions" if lesson.author == "instructions" else lesson.kind_name.capitalize()
    verb = "Said" if lesson.kind == "wish" else "Seen"
    times = (
        "once" if lesson.occurrences == 1 else f"{lesson.occurrences:,} times in {counted(lesson.sessions, 'session')}"
    )
    return f"{verb} {times}, last on {day(lesson.last_seen)}"


def _quote(quote: Quote) -> str:
    source = os.path.basename(quote.ref or "") if quote.cites == "line" else day(quote.ts)
    return wrapped(f'"{one_line(quote.text, _LONGEST_QUOTE)}" ({source})', "     ", "    ")


def _link(link: Link) -> str:
    about = "Reverses what you said earlier"
    if link.path:
        about = f"{_RELATIONS[link.relation]} {os.path.basename(link.path)}:{link.line}"
    return wrapped(f'{about}: "{one_line(link.text, _LONGEST_QUOTE)}"', "    ", "  ")


def _check(found: Replay) -> str:
    counts = f"Broken {found.breaches:,} of {counted(found.occasions, 'time')}"
    return lines(
        wrapped(f"Check: {found.description} {counts}{', such as:' if found.examples else '.'}", "    ", "  "),
        *(f"    {day(one.ts)}  {one_line(one.text, 90)}" for one in found.examples),
    )


def details(one: Suggestion) -> str:
    """All but the sentence itself."""
    lesson, timing = one.lesson, one.reminders
    place = lesson.project if lesson.scope == "repository" else "every repository"
    return lines(
        "  "
        + " · ".join(filter(None, (None if lesson.is_sentence else lesson.form, _how_often(lesson), place, lesson.id))),
        *map(_quote, one.quotes),
        *map(_link, one.links),
        _check(one.replay) if one.replay else None,
        wrapped(f"Reminder: {timing.description} {timing.text}", "    ", "  ") if timing else None,
        lesson.warning and wrapped(f"Warning: this {lesson.warning}.", "    ", "  "),
    )


def waiting(found: Suggestions) -> str:
    cards = (lines(wrapped(one.lesson.text), details(one)) for one in found.suggestions)
    return lines("\n\n".join(cards) or NONE_WAITING, next_steps(found.next))
