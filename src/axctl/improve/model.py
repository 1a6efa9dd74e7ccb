"""Proposals, experiments and checkpoints, and their rows in the store."""

import json
from dataclasses import dataclass, field
from typing import Any

import msgspec

from axctl.base import proposal_forms
from axctl.store.database import Parameters, Store

AGENT_PATTERNS = ("retro_entry", "plan")


@dataclass(frozen=True)
class Evidence:
    # call, turn, retro, session, commit or experiment.
    kind: str
    quote: str
    session_id: str | None = None
    ts: str | None = None
    # The id of the call, turn, commit or experiment.
    ref: str | None = None


@dataclass(kw_only=True)
class Proposal:
    id: str = ""
    form: str
    status: str = "open"
    title: str
    text: str
    hypothesis: str
    pattern: str
    repository_id: str | None
    trigger: str | None
    frequency: int
    confidence: str
    first_seen: str | None = None
    last_seen: str | None = None
    reject_reason: str | None = None
    payload: dict[str, str] = field(default_factory=dict)
    harnesses: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.id = self.id or proposal_forms.proposal_id(self.form, self.repository_id, self.trigger, self.title)

    @property
    def lesson_id(self) -> str | None:
        kind, _, name = (self.trigger or "").partition(":")
        return name if kind == "lesson" else None

    @property
    def slug(self) -> str:
        return proposal_forms.slug(self.payload.get("slug", self.title)) or proposal_forms.slug(self.id)


@dataclass
class Experiment:
    id: str
    proposal_id: str
    mode: str
    state: str
    accepted_at: str
    applied_at: str | None = None
    locked_verdict: str | None = None
    locked_at: str | None = None
    locked_suggestion: str | None = None
    note: str | None = None
    task_path: str | None = None
    artifact_path: str | None = None
    artifact_hash: str | None = None
    is_edited: bool = False
    readers: list[str] = field(default_factory=list)

    @property
    def design(self) -> str:
        return "trial" if self.mode == "trial" else "before_after"

    @property
    def is_served_by_hooks(self) -> bool:
        return self.mode in ("trial", "guard")


@dataclass(frozen=True)
class Checkpoint:
    """In a trial the baseline is the withheld arm."""

    kind: str
    size: int
    hits: int
    rate: float | None
    baseline_size: int
    baseline_hits: int
    baseline_rate: float | None
    relative_change: float | None
    # The rate less the baseline's, and its 95% interval.
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    p: float | None
    delivered: int
    cost_per_session_usd: float | None
    baseline_cost_per_session_usd: float | None
    suggestion: str
    reason: str
    warnings: list[str]
    sessions: list[str]
    baseline_sessions: list[str]
    created_at: str


_JSON_COLUMNS = ("payload", "harnesses", "evidence", "readers")


def _rows(store: Store, sql: str, parameters: Parameters) -> list[dict[str, Any]]:
    rows = store.dicts(sql, parameters)
    return [row | {name: json.loads(row[name]) for name in _JSON_COLUMNS if name in row} for row in rows]


def proposals_where(store: Store, condition: str = "true", parameters: Parameters = ()) -> list[Proposal]:
    """`condition` comes from code."""
    return msgspec.convert(_rows(store, f"SELECT * FROM proposal WHERE {condition}", parameters), list[Proposal])


def proposal(store: Store, proposal_id: str) -> Proposal:
    return proposals_where(store, "id = ?", (proposal_id,))[0]


def experiments_where(store: Store, condition: str = "true", parameters: Parameters = ()) -> list[Experiment]:
    """Newest first."""
    sql = f"SELECT * FROM experiment WHERE {condition} ORDER BY accepted_at DESC, rowid DESC"
    return msgspec.convert(_rows(store, sql, parameters), list[Experiment], strict=False)


def latest_experiment(store: Store, proposal_id: str) -> Experiment | None:
    return next(iter(experiments_where(store, "proposal_id = ?", (proposal_id,))), None)


def checkpoints(store: Store, experiment_id: str) -> list[Checkpoint]:
    found = store.column("SELECT data FROM checkpoint WHERE experiment_id = ? ORDER BY size", (experiment_id,))
    return [msgspec.json.decode(data, type=Checkpoint) for data in found]


def save(store: Store, record: Proposal | Experiment) -> None:
    row = msgspec.to_builtins(record)
    row |= {name: json.dumps(row[name]) for name in _JSON_COLUMNS if name in row}
    store.run(
        f"""INSERT INTO {type(record).__name__.lower()} ({", ".join(row)}) VALUES (:{", :".join(row)})
        ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = :{name}" for name in row)}""",
        row,
    )
