"""Storing a lesson that ax did not mine: the user's, a model's, an agent's or an instruction file's."""

from functools import lru_cache

from msgspec.structs import replace

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import risk
from axctl.lessons import table
from axctl.lessons.model import Candidate, Lesson, home_of, sentence, totals
from axctl.lessons.policy import Policy
from axctl.shell.commands import word_set
from axctl.shell.similarity import stems
from axctl.store.database import Store

_QUOTED_WISH = lazy_pattern(r'The user said: "(.*)"')
# They change nothing in what a rule asks for. Any other word may, and so may the order.
_FILLERS = word_set("a an the please always just also")
_WORD = lazy_pattern(r"[\w@#+$*/~=<>-]+(?:[.:][\w/*]+)*")


def says_the_same(one: str, other: str) -> bool:
    """The same words in the same order, whatever their case, endings and punctuation. Code must match exactly."""
    return one.split("`")[1::2] == other.split("`")[1::2] and _words(one) == _words(other) != ()


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[object, ...]:
    said = match[1] if (match := _QUOTED_WISH.fullmatch(text)) else text
    plain = said.casefold().replace("\u2019", "'").replace("don't", "do not").replace("do not", "never")
    words = (word for word in _WORD.findall(plain) if word not in _FILLERS)
    return tuple((word.isalpha() and stems(word)) or word for word in words)


def _plain(text: str) -> str:
    return text.casefold().rstrip(".!")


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
        lesson = replace(fresh, check=fresh.check or lesson.check, moment=fresh.moment or lesson.moment, **kept)
    else:
        counted = {name: getattr(counts, name) for name in ("sessions", "occurrences", "first_seen", "last_seen")}
        lesson = replace(lesson, check=lesson.check or candidate.check, **counted)
    table.save(store, lesson)
    return lesson


def retire(store: Store, lesson: Lesson, reason: str | None) -> None:
    """For its author to say that it has ended, as when a rule leaves its file. None takes that back."""
    table.save(store, replace(lesson, retired_reason=reason))
