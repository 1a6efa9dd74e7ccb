"""What a run of `ax learn` came to."""

from collections.abc import Iterator
from dataclasses import dataclass

from axctl.base.redaction import redact
from axctl.base.steps import NextStep, step
from axctl.harnesses.instruction_files import text_of
from axctl.lessons import table
from axctl.lessons.learning import links
from axctl.lessons.learning.restating import Restated, restated
from axctl.lessons.learning.run import Learning
from axctl.lessons.learning.step import DroppedCheck
from axctl.lessons.model import Json, home_of
from axctl.lessons.policy import Policy
from axctl.store.database import Store


@dataclass(frozen=True)
class Suggested:
    id: str
    kind: str
    text: str
    sessions: int
    check: Json | None
    restated: Restated | None
    moment: Json | None


@dataclass(frozen=True)
class Conflict:
    """A lesson that sessions are told, and a line that tells them the opposite."""

    id: str
    text: str
    path: str
    line: int
    line_text: str


@dataclass(frozen=True)
class Learned:
    # False while request files wait for answers.
    is_done: bool
    waiting: list[str]
    problems: list[str]
    requests_answered: int
    # Of all that was exchanged, estimated from its length.
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    quotes_verified: int
    quotes_dropped: int
    checks_kept: int
    checks_dropped: int
    # All that waits for the user, and not only this run's.
    suggested: list[Suggested]
    # The accepted wishes that have a measure.
    accepted: list[Suggested]
    next: list[NextStep]
    dropped_checks: list[DroppedCheck]
    passed_over: list[str]
    conflicts: list[Conflict]
    # The accepted wishes that this run gave a moment. No review will show those.
    timed: list[Suggested]


def _conflicts(store: Store, told: list[Suggested]) -> Iterator[Conflict]:
    """Only while the file still has the line."""
    for lesson in told:
        for link in links.of_lesson(store, lesson.id):
            if link.relation == "contradicts" and link.path:
                lines = [redact(line.strip()) for line in text_of(link.path).split("\n")]
                if link.text in lines:
                    yield Conflict(lesson.id, lesson.text, link.path, lines.index(link.text) + 1, link.text)


def of(learning: Learning, repository_ids: list[str]) -> Learned:
    store, progress, tally = learning.store, learning.progress, learning.progress.tally
    policy = Policy(store)
    by_status: dict[str, list[Suggested]] = {"suggested": [], "told": []}
    for lesson in sorted(table.where(store), key=lambda one: -one.sessions):
        standing = policy.standing(lesson)
        if home_of(lesson) in (None, *repository_ids) and standing.status in by_status:
            measure = restated(store, lesson)
            found = Suggested(
                lesson.id, lesson.kind, standing.text, lesson.sessions, standing.check, measure, standing.moment
            )
            by_status[standing.status].append(found)
    is_done, suggested = not progress.waiting, by_status["suggested"]
    return Learned(
        is_done,
        progress.waiting,
        progress.problems,
        progress.answered,
        *(progress.tokens.input, progress.tokens.output),
        learning.cost_usd,
        *(tally.quotes_verified, tally.quotes_dropped, tally.checks_kept, len(tally.dropped_checks)),
        suggested,
        [one for one in by_status["told"] if one.restated],
        [step("Decide each; nothing is told until you do", "lessons review")] if is_done and suggested else [],
        tally.dropped_checks,
        progress.passed_over,
        list(_conflicts(store, by_status["told"])),
        [one for one in by_status["told"] if one.id in tally.timed],
    )
