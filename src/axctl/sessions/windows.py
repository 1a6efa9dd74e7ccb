"""Which sessions were there lately, around a date, or near a commit?"""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.period import Period, local_day
from axctl.base.text import counted
from axctl.sessions.commits.lookup import commit_links, find_commit
from axctl.sessions.listing import Sessions, first_steps, list_sessions, session_rows
from axctl.store.database import Store
from axctl.store.lookup import repository_here
from axctl.store.scope import Scope, of_repository

_DAYS_AROUND_ROOT = 3
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


def span_of(text: str) -> tuple[datetime, datetime]:
    """The first and last moment of a local day, or one ISO time twice. A time with no zone is local."""
    if len(text) <= len("2026-01-31"):
        day = local_day(text)
        return datetime.combine(day, time.min).astimezone(), datetime.combine(day, time.max).astimezone()
    try:
        moment = datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise RefusedError(f"{text!r} is not a date such as 2026-01-31, or an ISO time") from None
    return moment, moment


def _widened(first: datetime, last: datetime, days: int) -> Period:
    margin = timedelta(days=min(days, timedelta.max.days))
    after, until = first - min(margin, first - _EARLIEST), last + min(margin, _LATEST - last)
    return Period(clock.stamp(after), clock.stamp(until + timedelta(milliseconds=1)))


def sessions_here(
    store: Store, directory: str, period: Period, *, include_subagents: bool = False, limit: int = 50
) -> Sessions:
    scope = of_repository(repository_here(store, directory), period)
    found = list_sessions(store, scope, include_subagents=include_subagents, limit=limit)
    return replace(found, scope=f"this repository, {period.label}")


def sessions_around(
    store: Store,
    when: str,
    *,
    days: int = 3,
    repository_ids: tuple[str, ...] | None = None,
    include_subagents: bool = False,
    limit: int = 50,
) -> Sessions:
    scope = Scope(_widened(*span_of(when), days), repository_ids)
    found = list_sessions(store, scope, include_subagents=include_subagents, limit=limit)
    return replace(found, scope=f"{counted(days, 'day')} either side of {when}")


def sessions_near(
    store: Store, directory: str, revision: str, *, include_subagents: bool = False, limit: int = 50
) -> Sessions:
    """Sessions between a commit's parent and the commit. Its producers come first, even subagents."""
    repository_id = repository_here(store, directory)
    commit = find_commit(store, directory, revision)
    if commit.parent_ts:
        # A rebase can put a commit on a parent that is newer. Git's times are whole seconds.
        after, last = sorted((commit.parent_ts, commit.ts))
        period = Period(after, clock.stamp(clock.parse(last) + timedelta(seconds=1)))
    else:
        period = _widened(clock.parse(commit.ts), clock.parse(commit.ts), _DAYS_AROUND_ROOT)
    window = list_sessions(store, of_repository(repository_id, period), include_subagents=True, limit=-1)
    producers = {
        link.session_id: replace(row, produced=link.confidence)
        for link in commit_links(store, repository_id, commit.sha)
        for row in session_rows(store, "session.id = ?", (link.session_id,))
    }
    others = [row for row in window.sessions if row.id not in producers]
    shown = [row for row in others if include_subagents or row.relation != "subagent"]
    rows = [*producers.values(), *shown]
    scope = f"near {commit.sha[:10]} {commit.subject}"
    return Sessions(rows[:limit], len(rows), len(others) - len(shown), first_steps(rows), scope)
