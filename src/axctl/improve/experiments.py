"""An experiment is the measurement of a decision, and has its id. Its row holds only what ax has observed."""

import json
from dataclasses import dataclass, field

import msgspec

from axctl.lessons import table
from axctl.lessons.decisions import Decision, Enforce, Judge, Trial, Write
from axctl.lessons.model import Lesson
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store

_ROW = (
    "SELECT state, applied_at, task_path, artifact_path, artifact_hash, is_edited, readers FROM experiment WHERE id = ?"
)
_HAS_RESULTS = """
    SELECT 1 FROM opportunity WHERE experiment_id = ?1 AND side = 'after'
    UNION ALL SELECT 1 FROM checkpoint WHERE experiment_id = ?1"""


@dataclass
class Experiment:
    decision: Decision
    lesson: Lesson
    # Of the lesson, where the decision was made.
    standing: Standing
    verdict: Decision | None = None
    # Of a change to a file: task_emitted, applied or removed. Any other is always applied.
    observed: str = "applied"
    applied_at: str | None = None
    task_path: str | None = None
    artifact_path: str | None = None
    artifact_hash: str | None = None
    is_edited: bool = False
    readers: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.decision.id

    @property
    def marker(self) -> str:
        return self.decision.entry.marker if isinstance(self.decision.entry, Write) else self.lesson.id

    @property
    def mode(self) -> str:
        match entry := self.decision.entry:
            case Write():
                return entry.mode
            case Enforce():
                return "trial" if entry.is_trial else "guard"
        return "trial" if isinstance(entry, Trial) else "tell"

    @property
    def design(self) -> str:
        return "trial" if self.mode == "trial" else "before_after"

    @property
    def is_served_by_hooks(self) -> bool:
        return not isinstance(self.decision.entry, Write)

    @property
    def is_written(self) -> bool:
        """Its decision to write still stands, whatever the file holds now."""
        return bool(self.standing.written and self.standing.written.id == self.id)

    @property
    def state(self) -> str:
        """task_emitted, applied, paused or removed."""
        if not self.is_served_by_hooks:
            return self.observed if self.is_written else "removed"
        if self.id in self.standing.measured or (self.verdict and not self.decision.undone_at):
            return "applied"
        return "paused" if self.decision in (self.standing.trying, self.standing.enforcing) else "removed"

    @property
    def is_running(self) -> bool:
        return self.state == "applied" and not self.verdict

    @property
    def judgment(self) -> Judge | None:
        return self.verdict.entry if self.verdict and isinstance(self.verdict.entry, Judge) else None

    @property
    def locked_verdict(self) -> str | None:
        return self.judgment.verdict if self.judgment else None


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


def of_decision(store: Store, policy: Policy, lesson: Lesson, decision: Decision) -> Experiment:
    """With no row yet, as it would begin."""
    run = Experiment(decision, lesson, policy.standing(lesson, decision.place), policy.verdict_on(decision))
    run.applied_at = decision.made_at
    for (
        run.observed,
        run.applied_at,
        run.task_path,
        run.artifact_path,
        run.artifact_hash,
        edited,
        readers,
    ) in store.rows(_ROW, (decision.id,)):
        run.is_edited, run.readers = bool(edited), json.loads(readers)
    return run


def every(store: Store, lesson_id: str | None = None, policy: Policy | None = None) -> list[Experiment]:
    """Newest first. One that was taken back, or only told, is left out if it ended with nothing measured."""
    policy, found = policy or Policy(store), []
    for decision in reversed(policy.log):
        if decision.is_measured and lesson_id in (None, decision.lesson_id):
            if not (lesson := table.get(store, decision.lesson_id)):
                continue
            run = of_decision(store, policy, lesson, decision)
            is_over = (
                run.state == "removed" and (decision.undone_at or run.mode in ("tell", "task")) and not run.verdict
            )
            if not is_over or run.is_written or store.value(_HAS_RESULTS, (run.id,)):
                found.append(run)
    return found


def running(store: Store, lesson_id: str | None = None) -> list[Experiment]:
    return [run for run in every(store, lesson_id) if run.is_running]


def save(store: Store, run: Experiment) -> None:
    row = (run.id, run.observed, run.applied_at, run.task_path, run.artifact_path, run.artifact_hash, run.is_edited)
    store.run("INSERT OR REPLACE INTO experiment VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, json.dumps(run.readers)))


def checkpoints(store: Store, experiment_id: str) -> list[Checkpoint]:
    found = store.column("SELECT data FROM checkpoint WHERE experiment_id = ? ORDER BY size", (experiment_id,))
    return [msgspec.json.decode(data, type=Checkpoint) for data in found]
