"""The lessons that wait for the user, with all that it takes to decide each."""

from dataclasses import dataclass
from itertools import islice

from axctl.base import paths
from axctl.base.steps import NextStep, step
from axctl.improve import verbs
from axctl.lessons import listing, moments, table
from axctl.lessons.learning import links
from axctl.lessons.learning.links import Link
from axctl.lessons.listing import LessonView
from axctl.lessons.model import Evidence, Lesson, home_of
from axctl.lessons.moments import MomentReplay
from axctl.lessons.policy import Policy
from axctl.lessons.ranking import Ranking
from axctl.lessons.replay import Replay, replay
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import of_repository

_REVIEW_VERBS = ("accept", "write", "task", "enforce", "mute")

_DECIDED_SHOWN = 5
_QUOTES = 2
_SAMPLE_BREACHES = 3


@dataclass(frozen=True)
class Quote:
    text: str
    # turn, call, commit or line.
    cites: str
    session_id: str
    turn_seq: int | None
    ts: str
    ref: str | None


@dataclass(frozen=True)
class Suggestion:
    lesson: LessonView
    quotes: list[Quote]
    links: list[Link]
    # Of its check.
    replay: Replay | None
    decisions: list[str]
    reminders: MomentReplay | None


@dataclass(frozen=True)
class Suggestions:
    suggestions: list[Suggestion]
    next: list[NextStep]


def repository_meant(store: Store, directory: str) -> str | None:
    """None, for all of them, outside any."""
    here = repository_at(store, directory)
    is_inside = paths.checkout_root(directory) or store.value("SELECT 1 FROM repository WHERE id = ?", (here,))
    return here if is_inside else None


def waiting_ids(store: Store, repository_id: str | None) -> list[str]:
    """The person's own wishes first."""
    policy = Policy(store)
    found = [
        lesson
        for lesson in table.where(store)
        if home_of(lesson) in (None, repository_id or home_of(lesson))
        and policy.standing(lesson, repository_id).status == "suggested"
    ]
    return [lesson.id for lesson in sorted(Ranking(store).ranked(found), key=lambda one: one.kind != "wish")]


def decided_lately(store: Store, repository_id: str | None) -> list[LessonView]:
    """Newest first, so that a person who changes their mind finds the decision where they made it."""
    policy = Policy(store)
    ids = dict.fromkeys(one.lesson_id for one in reversed(policy.log) if not one.undone_at)
    found = (table.get(store, one) for one in ids)
    here = (one for one in found if one and home_of(one) in (None, repository_id or home_of(one)))
    return [listing.view(store, policy, one, repository_id) for one in islice(here, _DECIDED_SHOWN)]


def waiting(store: Store, repository_id: str | None) -> Suggestions:
    found = [suggestion(store, one, repository_id) for one in waiting_ids(store, repository_id)]
    if not found:
        return Suggestions([], [step("Have your agent read what you typed", "learn")])
    first = found[0].lesson
    steps = [step("Accept one", first.first_command, first.id), step("Reject one", "lessons mute", first.id)]
    return Suggestions(found, steps)


def suggestion(store: Store, prefix: str, repository_id: str | None = None) -> Suggestion:
    lesson = table.find(store, prefix)
    view = listing.view(store, Policy(store), lesson, repository_id)
    scope = of_repository(home_of(lesson))
    replayed = replay(store, view.check, scope, examples=_SAMPLE_BREACHES) if view.check else None
    linked = links.of_lesson(store, lesson.id)
    is_written = any(link.relation == "states" for link in linked)
    offered = [name for name in verbs.offered(view) if name != "write" or not is_written]
    choices = ["reject" if name == "mute" else name for name in offered if name in _REVIEW_VERBS]
    reminders = moments.replay(store, lesson, view.moment) if view.moment else None
    return Suggestion(view, _quotes(store, lesson), linked, replayed, choices, reminders)


def _quotes(store: Store, lesson: Lesson) -> list[Quote]:
    """The fullest, and the latest that says it in other words."""
    evidence = [one for one in table.evidence(store, lesson.id) if one.quote]
    chosen: dict[str, Evidence] = {}
    for one in (*sorted(evidence, key=lambda one: len(one.quote))[-1:], *reversed(evidence)):
        chosen.setdefault(one.quote.casefold(), one)
    shown = sorted(list(chosen.values())[:_QUOTES], key=lambda one: one.ts)
    return [Quote(one.quote, one.cites, one.session_id, one.turn_seq, one.ts, one.ref) for one in shown]
