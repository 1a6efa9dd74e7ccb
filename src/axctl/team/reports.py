"""What `ax team lessons`, `costs` and `verdict` show. Each asks the server, and changes nothing here."""

from dataclasses import dataclass

import msgspec

from axctl.base.errors import AxError, NotFoundError
from axctl.base.period import Period
from axctl.lessons import pooled as team_lessons
from axctl.lessons import table
from axctl.store.database import Store
from axctl.team import lessons as pooled
from axctl.team import local, membership, server, trials
from axctl.team.trials import Checkpoint

GROUPINGS = {
    "model": "model",
    "source": "source",
    "role": "owner",
    "machine": "machine",
    "day": "started_at::date",
}
_COSTS = """
    WITH grouped AS (
        SELECT {group} AS name, count(*) FILTER (WHERE id = root_id) AS sessions, sum(input_tokens) AS input,
            sum(output_tokens) AS output, sum(cache_read_tokens) AS cache_read, sum(cache_write_tokens) AS cache_write,
            sum(unpriced_tokens) AS unpriced, sum(cost_usd) AS cost
        FROM ax.session WHERE repository = %(repository)s
            AND (%(after)s::timestamptz IS NULL OR started_at >= %(after)s)
            AND (%(before)s::timestamptz IS NULL OR started_at < %(before)s)
        GROUP BY 1)
    SELECT name::text, coalesce(sum(sessions), 0)::bigint AS sessions, coalesce(sum(input), 0)::bigint AS input_tokens,
        coalesce(sum(output), 0)::bigint AS output_tokens, coalesce(sum(cache_read), 0)::bigint AS cache_read_tokens,
        coalesce(sum(cache_write), 0)::bigint AS cache_write_tokens,
        coalesce(sum(unpriced), 0)::bigint AS unpriced_tokens, sum(cost)::float AS cost_usd
    FROM grouped GROUP BY ROLLUP (name) ORDER BY grouping(name) DESC, {order} DESC NULLS LAST, 1 LIMIT %(limit)s + 1"""


@dataclass(frozen=True)
class Lesson:
    id: str
    kind: str
    text: str
    mistake: str
    fix: str | None
    error: str
    warning: str | None
    senders: list[str]
    sessions: int
    occurrences: int
    fix_pairs: int
    cost_calls: int
    cost_seconds: float | None
    cost_usd: float | None
    first_seen: str | None
    last_seen: str | None


@dataclass(frozen=True)
class Lessons:
    lessons: list[Lesson]
    total_count: int


@dataclass(frozen=True)
class Cost:
    name: str | None
    sessions: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    unpriced_tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Costs:
    by: str
    total: Cost
    rows: list[Cost]


@dataclass(frozen=True)
class Trial:
    id: str
    design: str
    # These are null when this machine does not have the lesson, or did not start the trial.
    lesson_id: str | None
    text: str | None
    experiment_id: str | None
    locked_verdict: str | None
    suggestion: str | None
    # Finished sessions, up to the last checkpoint.
    given: int
    withheld: int
    checkpoints: list[Checkpoint]


@dataclass(frozen=True)
class Trials:
    trials: list[Trial]


def lessons(store: Store, repository_id: str, limit: int) -> Lessons:
    member = membership.joined(store, repository_id)
    with server.connected() as team:
        member.check(team)
        found = pooled.fetch(team, member, set())
    local_ids = {key: one.id for one in local.lessons(store, repository_id) for key in (*one.former_keys, one.key)}
    shown = []
    for lesson in found[:limit]:
        said, totals = team_lessons.wording(lesson.found), msgspec.structs.asdict(lesson.totals)
        words = said.kind, said.text, said.mistake, said.fix, said.error, said.warning
        shown.append(Lesson(local_ids.get(said.key) or table.new_id(store, said), *words, lesson.senders, **totals))
    return Lessons(shown, len(found))


def costs(store: Store, repository_id: str, by: str, period: Period, limit: int) -> Costs:
    member = membership.joined(store, repository_id)
    sql = _COSTS.format(group=GROUPINGS[by], order="name" if by == "day" else "cost_usd")
    with server.connected() as team:
        member.check(team)
        total, *rows = team.rows(sql, repository=member.key, limit=limit, **period.parameters)
    return Costs(by, Cost(**total), [Cost(**row) for row in rows])


def verdicts(store: Store, repository_id: str, prefix: str = "") -> Trials:
    """The trials whose own, lesson's or experiment's id starts with `prefix`."""
    member = membership.joined(store, repository_id)
    known = local.lessons_by_trial(store, repository_id)
    started = {one.id: one.experiment_id for one in local.own_trials(store, repository_id) if one.is_applied}
    found = []
    with server.connected() as team:
        member.check(team)
        for trial, locked in trials.locked_verdicts(team, member).items():
            lesson_id, text = (known[trial].id, known[trial].text) if trial in known else (None, None)
            experiment_id = started.get(trial)
            if any(name and name.startswith(prefix) for name in (trial, lesson_id, experiment_id)):
                arms = trials.measure(team, member, trial)
                suggestion = arms.checkpoints[-1].suggestion if arms.checkpoints else None
                counts = arms.given, arms.withheld, arms.checkpoints
                found.append(Trial(trial, "trial", lesson_id, text, experiment_id, locked, suggestion, *counts))
    return Trials(found)


def verdict(store: Store, repository_id: str, prefix: str) -> Trial:
    found = verdicts(store, repository_id, prefix).trials
    if not found:
        raise NotFoundError(f"No team trial has an id that starts with {prefix}. `ax team verdict` lists them.")
    if len(found) > 1:
        raise AxError(f"{prefix} starts more than one trial id: {', '.join(trial.id for trial in found)}")
    return found[0]
