"""What keeps failing, and what fixed it."""

import os
from dataclasses import dataclass

from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.briefing import triggers
from axctl.harnesses.instruction_files import text_of
from axctl.lessons import arrival, model, moments, table
from axctl.lessons.arrival import Obstacle
from axctl.lessons.decisions import NOUNS, Decision
from axctl.lessons.learning.restating import restated
from axctl.lessons.model import Author, Json, Status, home_of
from axctl.lessons.moments import MomentReplay
from axctl.lessons.policy import Policy
from axctl.lessons.ranking import Ranking
from axctl.lessons.replay import Replay, replay
from axctl.store.database import Store
from axctl.store.scope import of_repository

_SOURCES = {"user": "you", "model": "a model", "agent": "an agent", "instructions": "your instructions"}


@dataclass(frozen=True)
class DecisionView:
    id: str
    verb: str
    # In words, such as "rejection".
    name: str
    made_at: str
    undone_at: str | None


@dataclass(frozen=True)
class LessonView:
    id: str
    kind: str
    # guidance for a sentence; else the file that it asks for, such as a skill or a hook.
    form: str
    status: Status
    author: Author
    scope: str
    # local, or team for one that only teammates' sessions taught.
    origin: str
    project: str | None
    harness: str | None
    text: str
    mistake: str
    fix: str | None
    error: str
    check: Json | None
    moment: Json | None
    # Why a mined one is not told unasked.
    held_back: str | None
    # Why the user should look twice.
    warning: str | None
    sessions: int
    occurrences: int
    cost_calls: int
    cost_seconds: float | None
    cost_usd: float | None
    first_seen: str | None
    last_seen: str | None
    retired_reason: str | None
    blame_path: str | None
    blame_line: int | None
    blame_text: str | None
    # The same id.
    proposal_id: str
    proposal_status: str
    is_accepted: bool
    is_edited: bool
    is_enforced: bool
    can_enforce: bool
    is_on_trial: bool
    is_task_waiting: bool
    # The files that ax wrote it into, and that still hold it.
    written_in: list[str]
    # It was written down, and no file holds it any more.
    is_gone_from_file: bool
    # For a lesson of all repositories, those in which it is muted.
    muted_in: list[str]
    # A verdict found that telling it does not work, and the user has not yet said whether to enforce it.
    is_ignored: bool
    # What undo would take back.
    last_decision: DecisionView | None
    # Why sessions would not get it, although its status is `told`.
    obstacles: list[Obstacle]

    @property
    def is_sentence(self) -> bool:
        return self.form == "guidance"

    @property
    def kind_name(self) -> str:
        """What it is, for people."""
        return self.kind.removesuffix("_entry") if self.is_sentence else self.form

    @property
    def first_command(self) -> str:
        """What takes up a suggestion."""
        return "lessons accept" if self.is_sentence else "improve accept"

    @property
    def source(self) -> str | None:
        """Its author in words, unless ax mined it."""
        return _SOURCES.get(self.author)

    @property
    def standing(self) -> list[str]:
        """Its status and what has been made of it, in words."""
        enforced = arrival.in_words(self.obstacles, is_enforcing=True) or "enforced"
        uses = {"written down": self.written_in, "on trial": self.is_on_trial, enforced: self.is_enforced}
        uses |= {"waiting as a task": self.is_task_waiting, "gone from the file": self.is_gone_from_file}
        # A skill or a hook reaches agents by its own file, and no session is told it.
        is_file = self.status == "told" and not (self.is_sentence or self.is_on_trial)
        status = arrival.in_words(self.obstacles, is_enforcing=False) or ("accepted" if is_file else self.status)
        return [status, *(name for name, is_so in uses.items() if is_so)]

    @property
    def obstacle_texts(self) -> list[str]:
        return arrival.texts(self.obstacles)


@dataclass(frozen=True)
class Lessons:
    lessons: list[LessonView]
    total_count: int
    suggested_count: int
    # The ids of the user's own lessons that do not fit in a start block.
    crowded_out: list[str]
    next: list[NextStep]


@dataclass(frozen=True)
class CitedTurn:
    session_id: str
    source: str
    ts: str | None
    cites: str
    ref: str | None
    turn_seq: int | None
    fix_turn_seq: int | None
    # What failed, or what was said.
    mistake: str
    error: str
    hidden: bool
    fix: str | None
    cost_usd: float | None


@dataclass(frozen=True)
class Delivery:
    session_id: str
    ts: str
    route: str


@dataclass(frozen=True)
class LessonDetail:
    lesson: LessonView
    evidence: list[CitedTurn]
    deliveries: list[Delivery]
    # Oldest first, with those that were undone.
    decisions: list[DecisionView]
    # For an accepted wish, how often it was said before and since.
    restated: str | None
    reminders: MomentReplay | None
    # How often its check was broken.
    replay: Replay | None
    next: list[NextStep]


_ENDED = ("muted", "retired")
_WRITTEN = "SELECT state, artifact_path, artifact_hash FROM experiment WHERE id = ?"
_EVIDENCE = """
    SELECT hit.session_id, coalesce(source, '') AS source, hit.ts, cites, ref, hit.turn_seq, hit.fix_turn_seq,
        quote AS mistake, coalesce(error, '') AS error, hidden, fix, cost_usd
    FROM lesson_hit AS hit
    LEFT JOIN mistake ON mistake.id = mistake_id AND mistake.session_id = hit.session_id
    LEFT JOIN session ON session.id = hit.session_id
    WHERE lesson_id = ? ORDER BY hit.ts DESC, mistake_id"""
_DELIVERIES = """
    SELECT session_id, ts, route FROM delivery
    WHERE item_id = ?1 OR item_id IN (SELECT id FROM lesson_alias WHERE lesson_id = ?1) ORDER BY ts DESC"""


def view(store: Store, policy: Policy, lesson: model.Lesson, repository_id: str | None = None) -> LessonView:
    standing = policy.standing(lesson, repository_id)
    muted_in = [place for place in policy.exceptions(lesson) if policy.standing(lesson, place).status == "muted"]
    rows = store.rows(_WRITTEN, (standing.written.id,)) if standing.written else []
    applied = [(path, digest) for state, path, digest in rows if state != "task_emitted"]
    # A plan's file may never have had a marker.
    held = [
        path
        for path, digest in applied
        if (standing.written_as[0] in text_of(path) if digest else os.path.exists(path))
    ]
    made = policy.made_by_user(lesson.id)
    stored = {name: getattr(lesson, name) for name in LessonView.__dataclass_fields__ if hasattr(lesson, name)}
    derived: Json = {
        "form": lesson.artifact.form if lesson.artifact else "guidance",
        "status": standing.status,
        "project": _project(store, home_of(lesson)),
        "text": standing.text,
        "check": standing.check,
        "cost_seconds": lesson.cost_seconds and round(lesson.cost_seconds, 1),
        "cost_usd": lesson.cost_usd and round(lesson.cost_usd, 4),
        "retired_reason": standing.reason,
        "moment": standing.moment,
        "proposal_id": lesson.id,
        "proposal_status": standing.proposal_status,
        "is_ignored": bool(standing.ignored),
        "can_enforce": bool(standing.check) or lesson.can_guard,
        "is_task_waiting": len(rows) > len(applied),
        "last_decision": _decision(made[-1]) if made else None,
        "is_accepted": standing.is_accepted,
        "is_edited": standing.is_edited,
        "is_enforced": standing.is_enforced,
        "is_on_trial": bool(standing.trial or standing.reminder_trial),
        "written_in": held,
        "obstacles": arrival.obstacles(store, policy, lesson, repository_id, is_in_a_file=bool(held)),
        "is_gone_from_file": bool(applied) and not held,
        "muted_in": [_project(store, place) for place in muted_in if standing.status != "muted"],
    }
    return LessonView(**stored | derived)


def _decision(one: Decision) -> DecisionView:
    return DecisionView(one.id, one.entry.verb, NOUNS[one.entry.verb], one.made_at, one.undone_at)


def _project(store: Store, repository_id: str | None) -> str | None:
    """A repository that no ingest has seen goes by its path."""
    name: str | None = store.value("SELECT name FROM repository WHERE id = ?", (repository_id,))
    return name or (repository_id and os.path.basename(repository_id))


def lessons(
    store: Store,
    *,
    repository_id: str | None = None,
    limit: int = 10,
    error: str | None = None,
    include_retired: bool = False,
    status: Status | None = None,
    for_agent: bool = False,
    seen_from: str | None = None,
) -> Lessons:
    """What is told first, led by what the user asked to remember; then in the one order of lessons.

    `for_agent` keeps only what any session may be told.
    A lesson for all repositories is shown as it stands in the one chosen, or else in the one that it is `seen_from`.
    """
    policy = Policy(store)
    stored = [
        one
        for one in table.where(store, "?1 IS NULL OR scope != 'repository' OR repository_id = ?1", (repository_id,))
        if (not error or _explains(one, error)) and (not for_agent or policy.may_tell(one, repository_id))
    ]
    found = [view(store, policy, one, repository_id or seen_from) for one in Ranking(store).ranked(stored)]
    found = [one for one in found if (one.status == status if status else include_retired or one.status not in _ENDED)]
    found.sort(key=lambda one: (one.status != "told", not (one.author == "user" and one.is_accepted)))
    steps = [one for lesson in found[:1] for one in _steps(lesson, is_shown=False)]
    waiting = sum(one.status == "suggested" for one in found)
    steps += (
        [step(f"Decide on {counted(waiting, 'suggestion')}", "lessons review")] if waiting and not for_agent else []
    )
    crowded_out = arrival.crowded_out(store, policy, repository_id) if any(one.is_accepted for one in found) else []
    return Lessons(found[:limit], len(found), waiting, crowded_out, steps)


def _explains(lesson: model.Lesson, error: str) -> bool:
    text = error.strip().casefold()
    if lesson.kind == "path":
        return lesson.mistake.casefold() in text
    return text in f"{lesson.error}\n{lesson.mistake}".casefold() or triggers.shows_error(lesson.trigger, error)


def _steps(lesson: LessonView, *, is_shown: bool) -> list[NextStep]:
    steps = [] if is_shown else [step("See the evidence", "lessons show", lesson.id)]
    if lesson.status in _ENDED:
        return [*steps, step("Bring it back", "lessons restore", lesson.id)]
    if lesson.status == "suggested":
        steps.append(step("Have sessions told" if lesson.is_sentence else "Set it up", lesson.first_command, lesson.id))
    if lesson.is_sentence and not (lesson.written_in or lesson.is_on_trial or lesson.author == "instructions"):
        steps.append(step("Write it into the instructions", "lessons write", lesson.id))
        if (lesson.mistake or lesson.check) and not lesson.is_enforced:
            steps.append(step("Test whether it helps", "lessons trial", lesson.id))
    steps += [step("Stop telling it", "lessons mute", lesson.id)] if is_shown else []
    return steps


def lesson(store: Store, prefix: str, repository_id: str | None = None) -> LessonDetail:
    stored = table.find(store, prefix)
    found = view(store, policy := Policy(store), stored, repository_id)
    evidence = [CitedTurn(hidden=bool(row.pop("hidden")), **row) for row in store.dicts(_EVIDENCE, (found.id,))]
    steps = [step("Open the latest session", "sessions show", hit.session_id) for hit in evidence[:1] if hit.session_id]
    deliveries = store.all(Delivery, _DELIVERIES, (found.id,))
    again = restated(store, stored)
    made = [_decision(one) for one in policy.log if one.lesson_id == found.id]
    reminders = moments.replay(store, stored, found.moment) if found.moment else None
    steps += _steps(found, is_shown=True)
    broken = breaches(store, stored, found.check)
    return LessonDetail(found, evidence, deliveries, made, again.text if again else None, reminders, broken, steps)


def breaches(store: Store, stored: model.Lesson, check: Json | None) -> Replay | None:
    return replay(store, check, of_repository(home_of(stored))) if check else None
