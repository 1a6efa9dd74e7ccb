"""What keeps failing, and what fixed it."""

import os
from dataclasses import dataclass

from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.briefing import triggers
from axctl.harnesses.instruction_files import text_of
from axctl.lessons import delivery, model, table
from axctl.lessons.learning.restating import restated
from axctl.lessons.model import Author, Json, Status, home_of
from axctl.lessons.policy import Policy
from axctl.store.database import Store

_SOURCES = {"user": "you", "model": "a model", "agent": "an agent", "instructions": "your instructions"}


@dataclass(frozen=True)
class LessonView:
    id: str
    kind: str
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
    proposal_id: str | None
    proposal_status: str | None
    is_accepted: bool
    is_edited: bool
    is_enforced: bool
    is_on_trial: bool
    # The files that ax wrote it into, and that still hold it.
    written_in: list[str]
    # It was written down, and no file holds it any more.
    is_gone_from_file: bool
    # For a lesson of all repositories, those in which it is muted.
    muted_in: list[str]

    @property
    def source(self) -> str | None:
        """Its author in words, unless ax mined it."""
        return _SOURCES.get(self.author)

    @property
    def standing(self) -> list[str]:
        """Its status and what has been made of it, in words."""
        uses = {"written down": self.written_in, "on trial": self.is_on_trial, "enforced": self.is_enforced}
        uses["gone from the file"] = self.is_gone_from_file
        return [self.status, *(name for name, is_so in uses.items() if is_so)]


@dataclass(frozen=True)
class Lessons:
    lessons: list[LessonView]
    total_count: int
    suggested_count: int
    # The ids of the user's own lessons that do not fit in a start block.
    crowded_out: list[str]
    next: list[NextStep]


@dataclass(frozen=True)
class Evidence:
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
    evidence: list[Evidence]
    deliveries: list[Delivery]
    # For an accepted wish, how often it was said before and since.
    restated: str | None
    next: list[NextStep]


_ENDED = ("muted", "retired")
_PROPOSAL = """
    SELECT id, status FROM proposal WHERE trigger = 'lesson:' || ?1
    ORDER BY status = 'superseded', coalesce(repository_id != ?2, false), status = 'rejected', status != 'open', id"""
_WRITTEN = """
    SELECT proposal_id, artifact_path FROM experiment JOIN proposal ON proposal.id = proposal_id
    WHERE trigger = 'lesson:' || ? AND artifact_hash NOT NULL"""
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
    proposal_id, proposal_status = next(iter(store.rows(_PROPOSAL, (lesson.id, repository_id))), (None, None))
    muted_in = [place for place in policy.exceptions(lesson) if policy.standing(lesson, place).status == "muted"]
    written = store.rows(_WRITTEN, (lesson.id,)) if standing.written_as else []
    stored = {name: getattr(lesson, name) for name in LessonView.__dataclass_fields__ if hasattr(lesson, name)}
    derived = {
        "status": standing.status,
        "project": _project(store, home_of(lesson)),
        "text": standing.text,
        "check": standing.check,
        "cost_seconds": lesson.cost_seconds and round(lesson.cost_seconds, 1),
        "cost_usd": lesson.cost_usd and round(lesson.cost_usd, 4),
        "retired_reason": standing.reason,
        "proposal_id": proposal_id,
        "proposal_status": proposal_status,
        "is_accepted": standing.is_accepted,
        "is_edited": standing.is_edited,
        "is_enforced": standing.is_enforced or bool(standing.guard),
        "is_on_trial": bool(standing.trial),
        "written_in": sorted({path for marker, path in written if marker in text_of(path)}),
        "is_gone_from_file": bool(written) and not any(marker in text_of(path) for marker, path in written),
        "muted_in": [_project(store, place) for place in muted_in if standing.status != "muted"],
    }
    return LessonView(**stored | derived)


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
    """What is told first, led by what the user asked to remember; then by sessions.

    `for_agent` keeps only what any session may be told.
    A lesson for all repositories is shown as it stands in the one chosen, or else in the one that it is `seen_from`.
    """
    policy = Policy(store)
    stored = [
        one
        for one in table.where(store, "?1 IS NULL OR scope != 'repository' OR repository_id = ?1", (repository_id,))
        if (not error or _explains(one, error)) and (not for_agent or policy.may_tell(one, repository_id))
    ]
    stored.sort(key=lambda one: (one.sessions, one.last_seen or ""), reverse=True)
    found = [view(store, policy, one, repository_id or seen_from) for one in stored]
    found = [one for one in found if (one.status == status if status else include_retired or one.status not in _ENDED)]
    found.sort(key=lambda one: (one.status != "told", not (one.author == "user" and one.is_accepted)))
    steps = [one for lesson in found[:1] for one in _steps(lesson, is_shown=False)]
    waiting = sum(one.status == "suggested" for one in found)
    steps += (
        [step(f"Decide on {counted(waiting, 'suggestion')}", "lessons review")] if waiting and not for_agent else []
    )
    crowded_out = delivery.crowded_out(store, repository_id) if any(one.is_accepted for one in found) else []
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
        steps.append(step("Have sessions told", "lessons accept", lesson.id))
    if lesson.proposal_id and lesson.proposal_status == "open":
        steps.append(step("Write it into the instructions", "improve accept", lesson.proposal_id, auto_scaffold=True))
        if lesson.mistake or lesson.check:
            steps.append(step("Test whether it helps", "improve accept", lesson.proposal_id, trial=True))
    steps += [step("Stop telling it", "lessons mute", lesson.id)] if is_shown else []
    return steps


def lesson(store: Store, prefix: str, repository_id: str | None = None) -> LessonDetail:
    stored = table.find(store, prefix)
    found = view(store, Policy(store), stored, repository_id)
    evidence = [Evidence(hidden=bool(row.pop("hidden")), **row) for row in store.dicts(_EVIDENCE, (found.id,))]
    steps = [step("Open the latest session", "sessions show", hit.session_id) for hit in evidence[:1] if hit.session_id]
    deliveries = store.all(Delivery, _DELIVERIES, (found.id,))
    again = restated(store, stored)
    return LessonDetail(
        found, evidence, deliveries, again.text if again else None, steps + _steps(found, is_shown=True)
    )
