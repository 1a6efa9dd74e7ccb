"""Bare `ax`: one repository at a glance, or all of them where it has no session, with one next step."""

from collections.abc import Iterator
from dataclasses import dataclass

from axctl import harnesses
from axctl.base import clock
from axctl.base.output import day, lines, next_steps, wrapped
from axctl.base.period import today, week_ending
from axctl.base.steps import NextStep, step
from axctl.base.text import counted, one_line
from axctl.costs import summary as costs
from axctl.costs.text import cost
from axctl.harnesses import own_hooks
from axctl.lessons.learning.pricing import offer
from axctl.lessons.listing import LessonView, lessons
from axctl.sessions.listing import SessionRow, list_sessions
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import of_repository

_LESSONS_SHOWN = 3
_DAYS_IN_PROGRESS = 7


@dataclass(frozen=True)
class Glance:
    # None for all.
    repository_id: str | None
    latest: SessionRow | None
    sessions: int
    week_sessions: int
    week_spend: costs.Spend
    lessons: list[LessonView]
    lesson_count: int
    suggested_count: int
    next: list[NextStep]


def glance(store: Store, directory: str) -> Glance:
    here = store.value("SELECT repository_id FROM session WHERE repository_id = ?", (repository_at(store, directory),))
    week = of_repository(here, week_ending(today()))
    every, recent = (list_sessions(store, scope, limit=1) for scope in (of_repository(here), week))
    learned = lessons(store, repository_id=here, limit=_LESSONS_SHOWN)
    found = Glance(
        here,
        next(iter(every.sessions), None),
        every.total_count - every.orphans,
        recent.total_count - recent.orphans,
        costs.spend(costs.parts(store, week, by_day=False)),
        learned.lessons,
        learned.total_count,
        learned.suggested_count,
        [],
    )
    found.next.append(next(_steps(store, found)))
    return found


def _steps(store: Store, found: Glance) -> Iterator[NextStep]:
    """Most pressing first."""
    if not found.latest:
        is_read = store.value("SELECT read_at FROM ingest_mark")
        yield (
            step("See ax on a made-up history", "demo")
            if is_read
            else step("Read your sessions, and set ax up", "install")
        )
    installed = [one for one in map(own_hooks.state, harnesses.every()) if one.is_installed]
    if not installed:
        yield step("Have new sessions told what ax knows", "install")
    if any(one.lacking for one in installed):
        yield step("Bring ax's hooks up to date", "install")
    if found.suggested_count:
        yield step(f"Decide on {counted(found.suggested_count, 'suggestion')}", "lessons review")
    if learning := offer(store, found.repository_id):
        yield learning.step
    if found.repository_id and found.latest and (found.latest.ended_at or "") > clock.days_ago(_DAYS_IN_PROGRESS):
        yield step("See where the work stands", "handoff")
    yield step("See what was done, and what it cost", "week")


def as_text(found: Glance) -> str:
    more = "`ax --help` lists the commands."
    if not (latest := found.latest):
        return lines(
            f"ax has read no session. {more}",
            next_steps(found.next),
        )
    name = latest.project if found.repository_id else "All projects"
    week = (
        f"{counted(found.week_sessions, 'session')}, {cost(found.week_spend)}" if found.week_sessions else "no session"
    )
    about = ", ".join(filter(None, (day(latest.ended_at), latest.source, latest.branch)))
    waiting = f" ({found.suggested_count} suggested)" if found.suggested_count else ""
    lead = ", led by" if found.lesson_count > len(found.lessons) else ""
    return lines(
        f"{name}: {counted(found.sessions, 'session')}. In the last seven days, {week}.",
        wrapped(f"Latest: {one_line(latest.summary or latest.id, 120)} ({about})", "  ", ""),
        f"\n{counted(found.lesson_count, 'lesson')}{waiting}{lead}:" if found.lessons else None,
        *(wrapped(f"{one_line(one.text, 240)} ({', '.join(one.standing)})", "    ", "  - ") for one in found.lessons),
        next_steps(found.next),
        f"\n{more}",
    )
