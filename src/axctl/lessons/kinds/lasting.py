"""The person says that something should last. Later sessions are told their words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import risk
from axctl.base.text import one_line
from axctl.feedback.corrections import CLAUSE, own_words
from axctl.lessons.learning.pasted import typed_parts
from axctl.lessons.learning.sayings import human_turns
from axctl.lessons.model import Candidate, Evidence, History, Lesson
from axctl.shell.similarity import stems
from axctl.store.database import Store

_LONGEST_WISH = 280
_LONGEST_PLAIN_TURN = 600
_MOST_PLAIN_LINES = 3
_LEAST_WORDS = 2
_ANY_SIGN = lazy_pattern(r"always|never|remember|future|now on|going forward|moving forward|here on|henceforth")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")
_TIME = (
    r"(?:from (?:now|here) on(?:wards?)?|(?:going|moving) forward|henceforth"
    r"|(?:in|for) (?:all )?future(?: sessions)?(?=[ ,:.!]|$)(?! \w+s\b))"
)
_ORDER = r"(?:please|always|never|don't|do not|make sure|let's|you\b|use|run|keep|put|write|ask)"
_LASTS = lazy_pattern(
    rf"{CLAUSE}{_TIME}|{CLAUSE}(?:in|for) the future,? {_ORDER}"
    # At the end of a clause that gives a purpose, it says why a task is done.
    rf"|^(?!.*\b(?:so|because|to (?:avoid|prevent|help))\b).*{_TIME}[.!]*$"
    rf"|{CLAUSE}(?:always )?remember(?:[:,]| (?:to|that|this|always|never|not to)\b)"
)
# It points at the sentence before it, or with a colon at the next.
_POINTS_BACK = lazy_pattern(
    r"(?:(?:and|so|please) )*(?:(?:always )?remember (?:this|that|it)|(?:always )?do (?:this|that|it|so)(?= \w))"
    rf"(?: (?:{_TIME}|(?:in|for) the future|for next time|please))*[.!]*"
)
_IS_A_RULE = lazy_pattern(
    rf"{CLAUSE}(?:(?:you|we) (?:should|must) |make sure (?:to|you) )?(?:always|never(?! mind| ever mind)) "
    r"(?!\w+(?:ed|ing|[^su]s)\b|been|seen|had|got|heard|the|an?\b)\w"
)
# A question, a sentence that trails off, or a guess about the product's future asks for nothing.
_MUSES = lazy_pattern(
    r"(?:\?|\.\.|\u2026)\s*$|\b(?:might|maybe|perhaps|probably|could|we can|(?:we|i|it)(?:'ll| will| may))\b"
)


class Wish(Evidence, kw_only=True):
    # It says that it should last.
    is_outright: bool
    # Its turn can hardly hold anything pasted.
    is_plain: bool


def _stated(words: str) -> tuple[str, bool] | None:
    """The sentence that states a wish, and whether it says outright that it should last."""
    sentences = [one.strip() for one in _SENTENCE_END.split(words) if one.strip()]
    rule = None
    for before, sentence in zip(["", *sentences], sentences, strict=False):
        if _MUSES.search(own := own_words(sentence)):
            continue
        if _POINTS_BACK.fullmatch(own):
            if before:
                return before, True
        elif _LASTS.search(own) and not own.endswith(":"):
            return sentence, True
        elif not rule and _IS_A_RULE.search(own):
            rule = sentence
    return (rule, False) if rule else None


def _is_plain(text: str, parts: list[str | None], wish: str) -> bool:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    is_introduced = text.partition(wish)[0].rstrip().endswith(":") or any(line.endswith(":") for line in lines[:-1])
    is_short = len(text) <= _LONGEST_PLAIN_TURN and len(lines) <= _MOST_PLAIN_LINES
    return None not in parts and is_short and not is_introduced


def _wish(turn: Evidence) -> Wish | None:
    if not _ANY_SIGN.search(turn.quote.lower()):
        return None
    parts = typed_parts(turn.quote)
    for wish, lasts in filter(None, (_stated(part) for part in parts if part)):
        is_plain = _is_plain(turn.quote, parts, wish)
        is_telling = len(wish) <= _LONGEST_WISH and len(stems(wish) - stems("remember future forward")) >= _LEAST_WORDS
        # Plans and reviews are full of "always" and "never".
        if is_telling and (lasts or is_plain):
            return Wish(
                **asdict(replace(turn, quote=one_line(wish, _LONGEST_WISH))), is_outright=lasts, is_plain=is_plain
            )
    return None


def _wishes(store: Store) -> list[Wish]:
    return list(filter(None, map(_wish, human_turns(store))))


def _key(wish: Wish) -> str:
    return " ".join(wish.quote.casefold().rstrip(".!").split())


class Lasting:
    def __init__(self, name: str, *, is_outright: bool) -> None:
        self.name, self._is_outright = name, is_outright

    def observe(self, history: History) -> Sequence[Wish]:
        return [wish for wish in history.shared(_wishes) if wish.is_outright == self._is_outright]

    def group(self, seen: Sequence[Wish]) -> Iterable[list[Wish]]:
        groups: dict[tuple[str, str], list[Wish]] = defaultdict(list)
        for wish in seen:
            groups[wish.repository_id, _key(wish)].append(wish)
        return groups.values()

    def word(self, group: list[Wish]) -> Candidate | None:
        first = group[0]
        warning = risk(first.quote)
        return Candidate(
            text=f'The user said: "{first.quote}"',
            kind="wish",
            key=f"lasting:{_key(first)}",
            author="user",
            repository_id=first.repository_id,
            evidence=group,
            is_harmless=self._is_outright and not warning and any(wish.is_plain for wish in group),
            warning=warning,
        )

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> None:
        """Only a model can tell that it was said again in other words."""

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return None


KIND = Lasting("lasting", is_outright=True)
