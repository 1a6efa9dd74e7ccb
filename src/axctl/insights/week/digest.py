"""One screen for a period: what was done, what it cost, what came back, and the one thing to do next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from msgspec import Struct, field

from axctl.base import period as periods
from axctl.base.period import Period
from axctl.base.steps import NextStep, step
from axctl.costs import summary as costs
from axctl.costs.findings import Waste
from axctl.costs.summary import CostSummary, Spend
from axctl.costs.why import largest_finding, whole_of
from axctl.improve import listing as improve
from axctl.insights.week.done import Done, count_sessions, done
from axctl.insights.week.repeated import Prevented, Repeated, prevented, repeated
from axctl.lessons.listing import lessons
from axctl.memory.failures.listing import Failure, worst
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_CHOSEN, Scope, during

_EVERY = 100_000
_MOST_FAILURES = 3


@dataclass(frozen=True)
class Due:
    experiment_id: str
    proposal_id: str
    title: str
    suggestion: str | None


@dataclass(frozen=True)
class DaySpend:
    day: str | None
    cost_usd: float | None


class Week(Struct, frozen=True, kw_only=True):
    """The counts are of everything, and each list is cut to the limit."""

    # Local days, both inside the period.
    first_day: str | None = field(name="from")
    last_day: str = field(name="to")
    period: str
    # None when nothing has a price.
    cost_usd: float | None
    sessions: int
    commits: int
    pull_requests: int
    previous_period: str | None
    previous_cost_usd: float | None
    previous_sessions: int | None
    spend: Spend
    previous_spend: Spend | None
    # Newest first, and never cut.
    days: list[DaySpend]
    projects: CostSummary
    models: CostSummary
    done: Done
    finding: Waste | None
    # The finding's: usd, or tokens when nothing has a price.
    unit: str
    repeated: list[Repeated]
    total_repeated: int
    # The named failures that most sessions met, and that still stood at the end.
    failures: list[Failure]
    prevented: Prevented
    verdicts_due: list[Due]
    # Lessons that wait for review.
    suggestions: int
    # At most one.
    next: list[NextStep]


def of_a_week(scope: Scope) -> Scope:
    """With no start, the seven days that end with its last."""
    return scope if scope.period.after else replace(scope, period=periods.week_ending(scope.period.last_day))


def _first_day(period: Period, work: Done) -> str | None:
    first = period.after or min(filter(None, (one.started_at for one in work.sessions)), default=None)
    return first and str(periods.day_of(first))


def _steps(store: Store, scope: Scope, week: Week) -> Iterator[NextStep]:
    """Most pressing first."""
    if not week.sessions:
        sql = f"SELECT max(ended_at) FROM session WHERE {SESSION_CHOSEN} AND {during('ended_at')}"
        latest = store.value(sql, scope.parameters | {"after": None})
        if latest:
            days = periods.week_ending(periods.day_of(latest)).options
            yield step("See the last week that had a session", "week", **days)
        yield step("Read your agents' sessions", "ingest")
    for due in week.verdicts_due:
        yield step(f"Give your verdict on: {due.title}", "improve verdict", due.experiment_id)
    for one in week.repeated:
        if one.status == "suggested":
            yield step(f"Decide on a suggestion that came up again: {one.text}", "lessons show", one.lesson_id)
    for one in week.repeated:
        if one.sessions > 1 and not one.is_in_hand and (one.can_enforce or not one.is_written_down):
            remedy = "Enforce" if one.kind == "rule" or one.is_written_down else "Write down"
            yield step(f"{remedy} what came back most: {one.text}", "lessons show", one.lesson_id)
    if week.suggestions:
        yield step("Review the suggested lessons", "lessons review")
    if week.finding:
        yield step("See where the money went", "costs why", **scope.period.options)


def _verdicts_due(store: Store, scope: Scope) -> list[Due]:
    found = {
        run.experiment_id: Due(run.experiment_id, run.proposal_id, run.title, run.suggestion)
        for place in scope.repository_ids or (None,)
        for run in improve.verdicts(store, repository_id=place, limit=_EVERY).experiments
        if run.is_due
    }
    return list(found.values())


def _suggestions(store: Store, scope: Scope) -> int:
    listed = (
        lessons(store, repository_id=one, status="suggested", limit=_EVERY) for one in scope.repository_ids or (None,)
    )
    return len({lesson.id for found in listed for lesson in found.lessons})


def digest(store: Store, scope: Scope = EVERYTHING, *, limit: int = 5, for_agent: bool = False) -> Week:
    """Of exactly this scope, against the period before it. An agent must not read what a trial withholds."""
    period, before = scope.period, periods.preceding(scope.period)
    parts = costs.parts(store, scope)
    spend, work, repeats = costs.spend(parts), done(store, scope, parts), repeated(store, scope, for_agent=for_agent)
    earlier = replace(scope, period=before) if before else None
    previous = costs.spend(costs.parts(store, earlier, by_day=False)) if earlier else None
    found = Week(
        first_day=_first_day(period, work),
        last_day=str(period.last_day),
        period=period.label,
        cost_usd=spend.cost_usd,
        sessions=len(work.sessions),
        commits=len(work.commits),
        pull_requests=len(work.pull_requests),
        previous_period=before.label if before else None,
        previous_cost_usd=previous.cost_usd if previous else None,
        previous_sessions=count_sessions(store, earlier) if earlier else None,
        spend=spend,
        previous_spend=previous,
        days=[DaySpend(row.day, row.cost_usd) for row in costs.grouped(parts, "day")],
        projects=costs.summary_of(parts, "repository", limit),
        models=costs.summary_of(parts, "model", limit),
        done=Done(work.sessions[:limit], work.commits[:limit], work.pull_requests[:limit]),
        finding=largest_finding(store, parts, period),
        unit=whole_of(spend).unit,
        repeated=repeats[:limit],
        total_repeated=len(repeats),
        failures=worst(store, scope, min(limit, _MOST_FAILURES), for_agent=for_agent),
        prevented=prevented(store, scope),
        verdicts_due=[] if for_agent else _verdicts_due(store, scope),
        suggestions=_suggestions(store, scope),
        next=[],
    )
    found.next.extend(islice(_steps(store, scope, found), 1))
    return found


def week(store: Store, scope: Scope = EVERYTHING, *, limit: int = 5, for_agent: bool = False) -> Week:
    """The last seven local days, today included, unless the scope says when to start."""
    return digest(store, of_a_week(scope), limit=limit, for_agent=for_agent)
