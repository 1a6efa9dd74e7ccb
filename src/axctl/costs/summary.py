"""What did it cost? Each request is priced by itself, and then added up."""

import json
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_CHOSEN, Scope, during

GROUPINGS = ("model", "source", "day", "repository", "branch", "session")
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


@dataclass(frozen=True)
class CostRow(Spend):
    """One group. A field is None where the group's requests differ in it."""

    # The model, harness, day, project, branch or session id that names the group.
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


_LABELS = Part._fields[: Part._fields.index("requests")]
_KEYS: dict[str, Callable[[Part], tuple[Hashable, str | None]]] = {
    "model": lambda part: (part.source, part.model),
    "source": lambda part: (None, part.source),
    "day": lambda part: (None, part.day),
    "repository": lambda part: (part.repository_id, part.project),
    "branch": lambda part: (part.repository_id, part.branch),
    "session": lambda part: (None, part.session_id),
}
_SESSION_FILTER = f"{SESSION_CHOSEN} AND (:sessions IS NULL OR session.id IN (SELECT value FROM json_each(:sessions)))"
_ABOUT = "session.id, iif(relation = 'subagent', parent_id, NULL), coalesce(label, title, description)"
_COUNTED = f"""
    SELECT source, used.model, date(ts, 'localtime') AS day, repository_id, name,
        coalesce(used.branch, session.branch) AS on_branch, {_ABOUT}, count(*),
        sum(input_tokens), sum(output_tokens), sum(cache_read_tokens),
        sum(cache_write_5m_tokens + cache_write_1h_tokens), sum(unpriced_tokens), sum(cost_usd), pricing_source
    FROM session CROSS JOIN usage_cost AS used ON session_id = session.id
    LEFT JOIN repository ON repository.id = repository_id
    WHERE {_SESSION_FILTER} AND {during()}
    GROUP BY session.id, used.model, day, on_branch"""
_UNCOUNTED = f"""
    SELECT source, model, date(started_at, 'localtime'), repository_id, name, branch, {_ABOUT},
        (SELECT total(octet_length(text)) FROM turn WHERE session_id = session.id)
        + (SELECT total(octet_length(input) + octet_length(output)) FROM tool_call WHERE session_id = session.id)
    FROM session LEFT JOIN repository ON repository.id = repository_id
    WHERE {_SESSION_FILTER} AND {during("ended_at")} AND assistant_turns > 0
        AND NOT EXISTS (SELECT 1 FROM usage_row WHERE session_id = session.id)"""
_BYTES_PER_TOKEN = 4


def parts(store: Store, scope: Scope = EVERYTHING, *, session_ids: Iterable[str] | None = None) -> list[Part]:
    filters = scope.parameters | {"sessions": None if session_ids is None else json.dumps(list(session_ids))}
    found = [Part(*row) for row in store.rows(_COUNTED, filters)]
    for *labels, size in store.rows(_UNCOUNTED, filters):
        found.append(Part(*labels)._replace(estimated=math.ceil(size / _BYTES_PER_TOKEN)))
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
    )


def _shared(group: list[Part], label: str) -> Any:
    values = {getattr(part, label) for part in group}
    return values.pop() if len(values) == 1 else None


def grouped(found: list[Part], by: str) -> list[CostRow]:
    """Days come newest first, other groups dearest first."""
    groups: dict[tuple[Hashable, str | None], list[Part]] = {}
    for part in found:
        groups.setdefault(_KEYS[by](part), []).append(part)
    rows = [
        CostRow(**vars(spend(group)), key=key, **{label: _shared(group, label) for label in _LABELS})
        for (_, key), group in groups.items()
    ]
    if by == "day":
        return sorted(rows, key=lambda row: row.key or "", reverse=True)
    return sorted(rows, key=lambda row: (-(row.cost_usd or 0), -(row.total_tokens or 0), row.key or ""))


def cost_summary(store: Store, scope: Scope = EVERYTHING, *, by: str = "model", limit: int = 20) -> CostSummary:
    """The requests in scope, grouped by one of `GROUPINGS`. The total ignores the limit."""
    found = parts(store, scope)
    rows = grouped(found, by)
    return CostSummary(by, spend(found), rows[:limit], len(rows))


def session_spend(store: Store, session_ids: Iterable[str]) -> Spend | None:
    """What these sessions cost together; None when no model answered in them."""
    found = parts(store, session_ids=session_ids)
    return spend(found) if found else None
