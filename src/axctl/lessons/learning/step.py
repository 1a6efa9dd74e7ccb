"""What a step of `ax learn` is: one typed function, what goes into it, and what becomes of its answer."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

from axctl.base.records import content_id
from axctl.lessons import table
from axctl.lessons.learning import rule_files
from axctl.lessons.learning.rule_files import RuleFile
from axctl.lessons.model import Json, Lesson
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store

T = TypeVar("T")

# Why a mined suggestion is muted, before the id of the wish that says it better.
REPLACED = "replaced by "


@dataclass(frozen=True)
class DroppedCheck:
    rule: str
    reason: str


@dataclass
class AnswerCounts:
    """What a run's answers came to."""

    quotes_verified: int = 0
    quotes_dropped: int = 0
    checks_kept: int = 0
    dropped_checks: list[DroppedCheck] = field(default_factory=list)
    # The ids of the wishes that were given a moment.
    timed: list[str] = field(default_factory=list)


@dataclass
class Project:
    """One repository, as a step sees it."""

    store: Store
    id: str
    name: str
    # A checkout that exists.
    root: str | None
    # How much transcript or file text one request may hold, in characters.
    room: int
    tally: AnswerCounts

    @cached_property
    def rule_files(self) -> list[RuleFile]:
        return rule_files.of_project(self.store, self.id, self.root)

    @cached_property
    def task_files(self) -> dict[str, str]:
        return rule_files.task_files(self.root) if self.root else {}

    def file_key(self, file: RuleFile) -> str:
        """It changes when the file's words do."""
        return content_id(self.id, file.name, *filter(None, map(str.strip, file.lines)))

    def lessons(self) -> list[tuple[Lesson, Standing]]:
        """Those that reach it, muted ones too: a model that did not see those would suggest them again."""
        return [(lesson, standing) for lesson, standing in self._reaching() if not _is_raw(lesson, standing)]

    def raw_wishes(self) -> list[Lesson]:
        """Suggestions that only quote the person, and that a model's wording may replace."""
        return [one for one, standing in self._reaching() if _is_raw(one, standing) and standing.status == "suggested"]

    def _reaching(self) -> list[tuple[Lesson, Standing]]:
        policy = Policy(self.store)
        reaching = table.where(self.store, "scope != 'repository' OR repository_id = ?", (self.id,))
        found = [(lesson, policy.standing(lesson, self.id)) for lesson in reaching]
        return sorted((one for one in found if one[1].status != "retired"), key=lambda one: -one[0].sessions)

    def done(self, step: str) -> set[str]:
        return set(self.store.column("SELECT key FROM learn_done WHERE step = ?", (step,)))

    def mark_done(self, step: str, keys: Iterable[str]) -> None:
        self.store.run_many("INSERT OR IGNORE INTO learn_done VALUES (?, ?)", [(step, key) for key in keys])

    def request_name(self, step: str, subject: Json) -> str:
        return f"{step}-{content_id(self.id, json.dumps(subject))[:8]}"

    def open_request(self, step: str, subject: Json, name: str | None = None) -> None:
        row = (name or self.request_name(step, subject), self.id, step, json.dumps(subject))
        self.store.run("INSERT OR IGNORE INTO learn_request VALUES (?, ?, ?, ?)", row)


def _is_raw(lesson: Lesson, standing: Standing) -> bool:
    is_undecided = standing.status == "suggested" or (standing.reason or "").startswith(REPLACED)
    return lesson.kind == "wish" and bool(lesson.mined_by) and is_undecided


class Step(Protocol):
    """A subject names what one request is about. It is stored, so that an answer still fits after an ingest.

    A request that fails is asked again in halves, by halving its subject's lists. `sessions` is never halved.
    """

    name: str
    # For the progress line.
    doing: str
    # What an answer usually takes, with the model's thinking.
    answer_tokens: int

    @property
    def function(self) -> Callable[..., Any]:
        """The stub, for `axctl.ai`."""

    def subjects(self, project: Project) -> list[Json]:
        """What is new. It writes nothing."""

    def arguments(self, project: Project, subject: Json) -> Json: ...

    def apply(self, project: Project, subject: Json, answer: Any) -> None:
        """Verify the answer and store what holds, within the caller's transaction."""


def batches(items: Sequence[T], size: Callable[[T], int], room: int) -> Iterator[list[T]]:
    """In order, and about equally full, so that the last is no scrap."""
    sizes = list(map(size, items))
    total = sum(sizes)
    share = total / max(-(-total // room), 1)
    batch: list[T] = []
    used = 0
    for item, its_size in zip(items, sizes, strict=True):
        if batch and used >= share:
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += its_size
    if batch:
        yield batch
