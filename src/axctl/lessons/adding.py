"""Storing a lesson that ax did not mine: the user's, a model's, an agent's or an instruction file's."""

from functools import lru_cache
from os.path import commonprefix

from msgspec.structs import replace

from axctl.base.patterns import lazy_pattern, prose_pattern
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
_DO_NOT = prose_pattern(r"(?i)\b(?:don't|do not)\b")
_LASTING = lazy_pattern(r"(?i)\b(?:from now on|going forward|in (?:the )?future|any ?more|ever|^remember(?: to)?)\b")
# Only of an order. "Ask when tests do not pass" negates a condition, and "do not just lint" asks for more.
_NEGATION = prose_pattern(
    r"(?i)((?:^|[,.:;] )\W*(?:(?:please|and|but|you|we) )*(?:(?:\w+ ){0,2}?(?:must|should))?) ?"
    r"(?:never|don't|do not|no longer|(?:(?<=must )|(?<=should ))not|(?:(?<=must)|(?<=should))n't"
    r"|(?:stop|avoid)(?= using))\b(?! just)"
)
# What stands between the chosen and the rejected. "Copy a over b" and "if a is not b" choose nothing.
_RATHER = lazy_pattern(
    r"(?i)(.+?)(?: instead of| rather than|(?:[,;(\u2013\u2014-]| and| but) ?not) (.+)"
    r"|(.*\b(?:use|prefer|favou?r|choose|pick|prioriti[sz]e)(?: (?!(?:if|when|while|is|are|do|does) )\S+){1,6}?)"
    r" (?:over|not) (.+)"
)


def says_the_same(one: str, other: str) -> bool:
    """The same words in the same order, whatever their case, endings and punctuation. Code must match exactly."""
    return one == other or (_code(one) == _code(other) and _words(one) == _words(other) != ())


def contradicts(one: str, other: str) -> bool:
    """The same words but for a negation, or with the two sides of a choice swapped."""
    if sorted(_code(one)) != sorted(_code(other)):
        return False
    (one, negated), (other, other_negated) = _affirmed(one), _affirmed(other)
    if negated or other_negated:
        return negated != other_negated and says_the_same(one, other)
    if not ((first := _RATHER.fullmatch(one)) and (second := _RATHER.fullmatch(other))):
        return False
    chosen, rejected = map(_difference, filter(None, first.groups()), filter(None, second.groups()))
    return any(chosen) and chosen == rejected[::-1]


def _affirmed(text: str) -> tuple[str, list[int]]:
    """A rule without its negations, and how many words stood before each."""
    rule = _LASTING.sub("", unquoted(text))
    places = [len(_words(_NEGATION.sub(r"\1 ", rule[: one.end()]))) for one in _NEGATION.finditer(rule)]
    return _NEGATION.sub(r"\1 ", rule), places


def _difference(one: str, other: str) -> tuple[tuple[str, ...], ...]:
    """The words of each, less those with which both start and end."""
    start = len(commonprefix(both := [_words(one), _words(other)]))  # noqa: RUF071
    end = len(commonprefix([words[start:][::-1] for words in both]))  # noqa: RUF071
    return tuple(words[start : len(words) - end] for words in both)


def unquoted(text: str) -> str:
    return match[1] if (match := _QUOTED_WISH.fullmatch(text)) else text


def _code(text: str) -> list[str]:
    return text.split("`")[1::2]


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    """A flag or a name with an underscore is code even without backticks, and keeps its case."""
    found = _WORD.findall(_DO_NOT.sub("never", unquoted(text)))
    words = (word if word[0] == "-" or "_" in word else word.casefold() for word in found)
    return tuple((word.isalpha() and " ".join(sorted(stems(word)))) or word for word in words if word not in _FILLERS)


def add(store: Store, candidate: Candidate, *, joins: str | None = None) -> Lesson:
    """Store it, or add its evidence to the lesson that has its key, says the same, or has the id `joins`.

    It decides nothing. The caller has verified the evidence and the check, and refreshes the briefing afterwards.
    """
    text = sentence(candidate.text)
    candidate = replace(candidate, text=text, warning=candidate.warning or risk(text))
    with store.transaction():
        lesson = table.get(store, joins) or twin(store, candidate)
        # It only seeds the id. Whether two sentences are one lesson is for `says_the_same`.
        candidate = replace(candidate, key=candidate.key or f"said:{text.casefold().rstrip('.!')}")
        if not lesson:
            lesson = table.lesson_from(candidate, table.new_id(store, candidate))
            table.save(store, lesson, candidate.evidence)
        elif not lesson.mined_by:
            lesson = _joined(store, lesson, candidate)
    return lesson


def twin(store: Store, candidate: Candidate) -> Lesson | None:
    reaching = table.where(store, "scope != 'repository' OR repository_id = ?", (home_of(candidate),))
    policy, keys = Policy(store), {candidate.key, *candidate.former_keys}
    texts = [(lesson, policy.standing(lesson, home_of(candidate)).text) for lesson in reaching]
    # Words that the user edited away are not suggested again, but the user may say them again.
    texts += [(lesson, lesson.text) for lesson in reaching if candidate.author != "user"]
    alike = (lesson for lesson, text in texts if says_the_same(candidate.text, text))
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
