"""Storing a lesson that ax did not mine: the user's, a model's, an agent's or an instruction file's."""

from msgspec.structs import replace

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import risk
from axctl.lessons import table
from axctl.lessons.model import Candidate, Lesson, home_of, sentence, totals
from axctl.lessons.policy import Policy
from axctl.shell.similarity import overlap, stems
from axctl.store.database import Store

_SAYS_THE_SAME = 0.8
_TURNS_ROUND = lazy_pattern(r"(?i)\b(?:not|no|never|without|avoid|instead|rather|stop|before|after)\b|n['\u2019]t\b")


def says_the_same(one: str, other: str) -> bool:
    """Shared words cannot tell "A, not B" from "B, not A", so code and each side of such a word are compared apart."""
    if _plain(one) == _plain(other):
        return True
    if one.split("`")[1::2] != other.split("`")[1::2] or _order_words(one) != _order_words(other):
        return False
    sides, other_sides = (list(map(stems, _TURNS_ROUND.split(text))) for text in (one, other))
    return (
        any(sides)
        and len(sides) == len(other_sides)
        and all(a == b or overlap(a, b) >= _SAYS_THE_SAME for a, b in zip(sides, other_sides, strict=True))
    )


def _plain(text: str) -> str:
    return text.casefold().rstrip(".!")


def _order_words(text: str) -> list[str]:
    return [word for word in _TURNS_ROUND.findall(text.lower()) if word in ("before", "after")]


def add(store: Store, candidate: Candidate, *, joins: str | None = None) -> Lesson:
    """Store it, or add its evidence to the lesson that has its key, says the same, or has the id `joins`.

    It decides nothing. The caller has verified the evidence and the check, and refreshes the briefing afterwards.
    """
    text = sentence(candidate.text)
    key = candidate.key or f"said:{_plain(text)}"
    candidate = replace(candidate, text=text, key=key, warning=candidate.warning or risk(text))
    with store.transaction():
        lesson = table.get(store, joins) or twin(store, candidate)
        if not lesson:
            lesson = table.lesson_from(candidate, table.new_id(store, candidate))
            table.save(store, lesson, candidate.evidence)
        elif not lesson.mined_by:
            lesson = _joined(store, lesson, candidate)
    return lesson


def twin(store: Store, candidate: Candidate) -> Lesson | None:
    reaching = table.where(store, "scope != 'repository' OR repository_id = ?", (home_of(candidate),))
    policy, keys = Policy(store), {candidate.key, *candidate.former_keys}
    alike = (
        lesson
        for lesson in reaching
        if any(says_the_same(candidate.text, text) for text in {lesson.text, policy.standing(lesson).text})
    )
    return next((lesson for lesson in reaching if lesson.key in keys), None) or next(alike, None)


def _joined(store: Store, lesson: Lesson, candidate: Candidate) -> Lesson:
    """The same key with other words is the author's update. What the user accepted or edited stays as it was."""
    table.save(store, lesson, candidate.evidence)
    counts = candidate.totals or totals(table.evidence(store, lesson.id))
    if (lesson.key, lesson.author) == (candidate.key, candidate.author):
        fresh = table.lesson_from(replace(candidate, totals=counts), lesson.id)
        kept = {name: getattr(lesson, name) for name in ("scope", "repository_id", "created_at")}
        lesson = replace(fresh, check=fresh.check or lesson.check, **kept)
    else:
        counted = {name: getattr(counts, name) for name in ("sessions", "occurrences", "first_seen", "last_seen")}
        lesson = replace(lesson, check=lesson.check or candidate.check, **counted)
    table.save(store, lesson)
    return lesson


def retire(store: Store, lesson: Lesson, reason: str | None) -> None:
    """For its author to say that it has ended, as when a rule leaves its file. None takes that back."""
    table.save(store, replace(lesson, retired_reason=reason))
