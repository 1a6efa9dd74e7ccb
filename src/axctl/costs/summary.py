"""What did it cost? Each request is priced by itself, and then added up."""

import json
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple, get_args

from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_CHOSEN, Scope, during

Grouping = Literal["model", "source", "day", "week", "month", "repository", "branch", "session"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
CALENDAR = ("day", "week", "month")
# The `pricing_source` of a cost that the harness recorded, for a model that no list holds.
RECORDED = "recorded"
BASIS = "Estimates at API list prices"


@dataclass(frozen=True)
class Spend:
    """Token counts are None when the harness kept no counters; `estimated_tokens` then stands in for them."""

    sessions: int
    requests: int
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    prompt_tokens: int | None
    total_tokens: int | None
    unpriced_tokens: int | None
    estimated_tokens: int | None
    cost_usd: float | None
    quality: Literal["explicit", "estimate", "unavailable"]
    pricing: Literal["priced", "partial", "unpriced"]
    pricing_source: str | None
    # How much of `cost_usd` is the harness's own figure.
    recorded_usd: float


@dataclass(frozen=True)
class CostRow(Spend):
    """One group. A field is None where the group's requests differ in it."""

    # The model, harness, day, week (its Monday), month, project, branch or session id that names the group.
    key: str | None
    source: str | None
    model: str | None
    day: str | None
    repository_id: str | None
    project: str | None
    branch: str | None
    session_id: str | None
    parent_id: str | None
    summary: str | None


@dataclass(frozen=True)
class CostSummary:
    by: str
    total: Spend
    rows: list[CostRow]
    total_rows: int
    # All the rows that the limit cut.
    rest: Spend | None
    basis: str = BASIS


class Part(NamedTuple):
    """The requests of one session that share a model, day and branch."""

    source: str
    model: str | None
    day: str | None
    repository_id: str | None
    project: str | None
    branch: str | None
    session_id: str
    parent_id: str | None
    summary: str | None
    requests: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    unpriced: int = 0
    cost: float | None = None
    pricing_source: str | None = None
    estimated: int = 0


def _monday(day: str) -> str:
    found = date.fromisoformat(day)
    return str(found - timedelta(days=found.weekday()))


_LABELS = Part._fields[: Part._fields.index("requests")]
_KEYS: dict[str, Callable[[Part], tuple[Hashable, str | None]]] = {
    "model": lambda part: (part.source, part.model),
    "source": lambda part: (None, part.source),
    "day": lambda part: (None, part.day),
    "week": lambda part: (None, part.day and _monday(part.day)),
    "month": lambda part: (None, part.day and part.day[:7]),
    "repository": lambda part: (part.repository_id, part.project),
    "branch": lambda part: (part.repository_id, part.branch),
    "session": lambda part: (None, part.session_id),
}
_SESSION_FILTER = f"{SESSION_CHOSEN} AND (:sessions IS NULL OR session.id IN (SELECT value FROM json_each(:sessions)))"
_ABOUT = "session.id, iif(relation = 'subagent', parent_id, NULL), coalesce(label, title, description)"
_COUNTED = f"""
    SELECT source, used.model, iif(:by_day, date(ts, 'localtime'), NULL) AS day, repository_id, name,
        coalesce(used.branch, session.branch) AS on_branch, {_ABOUT}, count(*),
        sum(input_tokens), sum(output_tokens), sum(cache_read_tokens),
        sum(cache_write_5m_tokens + cache_write_1h_tokens), sum(unpriced_tokens), sum(cost_usd), pricing_source
    FROM session CROSS JOIN usage_cost AS used ON session_id = session.id
    LEFT JOIN repository ON repository.id = repository_id
    WHERE session.id IN (SELECT value FROM json_each(:sessions)) AND {SESSION_CHOSEN} AND {during()}
        AND (:rows IS NULL OR used.row IN (SELECT value FROM json_each(:rows)))
    GROUP BY session.id, used.model, day, on_branch, pricing_source"""
_UNCOUNTED = f"""
    SELECT source, model, date(started_at, 'localtime'), repository_id, name, branch, {_ABOUT},
        (SELECT total(octet_length(text)) FROM turn WHERE session_id = session.id)
        + (SELECT total(octet_length(input) + octet_length(output)) FROM tool_call WHERE session_id = session.id)
    FROM session LEFT JOIN repository ON repository.id = repository_id
    WHERE {_SESSION_FILTER} AND {during("ended_at")} AND assistant_turns > 0
        AND NOT EXISTS (SELECT 1 FROM usage_row WHERE session_id = session.id)"""
BYTES_PER_TOKEN = 4


def billed_sessions(store: Store, scope: Scope) -> list[str]:
    """The sessions in scope that may have a request in its period."""
    active = "id IN (SELECT session_id FROM usage_row WHERE ts >= ifnull(:after, '') AND ts < ifnull(:before, '~'))"
    sql = f"SELECT id FROM session WHERE {SESSION_CHOSEN} AND {active if scope.period else 1} ORDER BY id"
    return store.column(sql, scope.parameters)


def parts(
    store: Store,
    scope: Scope = EVERYTHING,
    *,
    session_ids: Iterable[str] | None = None,
    rows: list[int] | None = None,
    by_day: bool = True,
) -> list[Part]:
    """The requests in scope; of those only the ones of these sessions, and only these rows of `usage`."""
    named = None if session_ids is None else json.dumps(list(session_ids))
    billed = named or json.dumps(billed_sessions(store, scope))
    chosen = {"by_day": by_day, "sessions": billed, "rows": None if rows is None else json.dumps(rows)}
    found = [Part(*row) for row in store.rows(_COUNTED, scope.parameters | chosen)]
    for *labels, size in store.rows(_UNCOUNTED, scope.parameters | {"sessions": named}):
        found.append(Part(*labels)._replace(estimated=math.ceil(size / BYTES_PER_TOKEN)))
    return found


def spend(group: list[Part]) -> Spend:
    counted = [part for part in group if part.requests]
    costs = [part.cost for part in counted if part.cost is not None]

    def tokens(*buckets: str) -> int | None:
        return sum(getattr(part, name) for part in counted for name in buckets) if counted or not group else None

    estimated = sum(part.estimated for part in group) or None
    is_priced = bool(costs) or not group
    has_gaps = tokens("unpriced") or len(counted) < len(group)
    return Spend(
        sessions=len({part.session_id for part in group}),
        requests=sum(part.requests for part in group),
        input_tokens=tokens("input"),
        output_tokens=tokens("output"),
        cache_read_tokens=tokens("cache_read"),
        cache_write_tokens=tokens("cache_write"),
        prompt_tokens=tokens("input", "cache_read", "cache_write"),
        total_tokens=tokens("input", "cache_read", "cache_write", "output"),
        unpriced_tokens=tokens("unpriced"),
        estimated_tokens=estimated,
        cost_usd=round(sum(costs), 8) if is_priced else None,
        quality="explicit" if counted else "estimate" if estimated else "unavailable",
        pricing="unpriced" if not is_priced else "partial" if has_gaps else "priced",
        pricing_source=", ".join(sorted({part.pricing_source for part in group if part.pricing_source})) or None,
        recorded_usd=round(sum(part.cost or 0.0 for part in counted if part.pricing_source == RECORDED), 8),
    )


def _shared(group: list[Part], label: str) -> Any:
    values = {getattr(part, label) for part in group}
    return values.pop() if len(values) == 1 else None


def _groups(found: list[Part], by: str) -> list[tuple[CostRow, list[Part]]]:
    groups: dict[tuple[Hashable, str | None], list[Part]] = {}
    for part in found:
        groups.setdefault(_KEYS[by](part), []).append(part)
    rows = [
        (CostRow(**vars(spend(group)), key=key, **{label: _shared(group, label) for label in _LABELS}), group)
        for (_, key), group in groups.items()
    ]
    if by in CALENDAR:
        return sorted(rows, key=lambda one: one[0].key or "", reverse=True)
    return sorted(rows, key=lambda one: (-(one[0].cost_usd or 0), -(one[0].total_tokens or 0), one[0].key or ""))


def grouped(found: list[Part], by: str) -> list[CostRow]:
    """Days, weeks and months come newest first, other groups dearest first."""
    return [row for row, _ in _groups(found, by)]


def summary_of(found: list[Part], by: str, limit: int) -> CostSummary:
    groups = _groups(found, by)
    rest = [part for _, group in groups[limit:] for part in group]
    return CostSummary(by, spend(found), [row for row, _ in groups[:limit]], len(groups), spend(rest) if rest else None)


def cost_summary(store: Store, scope: Scope = EVERYTHING, *, by: str = "model", limit: int = 20) -> CostSummary:
    """The requests in scope, grouped by one of `GROUPINGS`. The total ignores the limit."""
    return summary_of(parts(store, scope), by, limit)


def session_spend(store: Store, session_ids: Iterable[str]) -> Spend | None:
    """What these sessions cost together; None when no model answered in them."""
    found = parts(store, session_ids=session_ids)
    return spend(found) if found else None
