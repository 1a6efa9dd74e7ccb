"""The one definition of a wish that should last: "always", "never", "from now on", "remember"."""

from typing import NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line
from axctl.feedback.own_words import CLAUSE, OWN_WORDS_LENGTH, own_words, sentences
from axctl.feedback.pasted import typed_parts
from axctl.shell.similarity import stems

_LONGEST_WISH = 280
_LONGEST_PLAIN_TURN = 600
_MOST_PLAIN_LINES = 3
_LEAST_WORDS = 2
_ANY_SIGN = lazy_pattern(r"always|never|remember|future|now on|going forward|moving forward|here on|henceforth")
_TIME = (
    r"(?:from (?:now|here) on(?:wards?)?|(?:going|moving) forward(?! (?:with|on|to)\b)|henceforth"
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
# It is about the task in hand, or about something that will soon have passed.
_FOR_NOW = lazy_pattern(
    r"\b(?:today|tonight|yesterday|for now|right now|this time|at the moment"
    r"|(?:in|for) this (?:task|session|run|pr|change|step|case))\b"
)


class LastingWish(NamedTuple):
    sentence: str
    # It says that it should last, and does not only say "always" or "never".
    is_outright: bool


def lasting_wish(text: str) -> LastingWish | None:
    """The sentence of a human turn that states one. It is a guess, so no session is told it unasked."""
    if not _ANY_SIGN.search(text[: 2 * OWN_WORDS_LENGTH].lower()):
        return None
    said, rule = sentences(text[: 2 * OWN_WORDS_LENGTH]), None
    for before, sentence in zip(["", *said], said, strict=False):
        if _MUSES.search(own := own_words(sentence)) or _FOR_NOW.search(own):
            continue
        if _POINTS_BACK.fullmatch(own):
            if before:
                return LastingWish(before, True)
        elif _LASTS.search(own) and not own.endswith(":"):
            return LastingWish(sentence, True)
        elif not rule and _IS_A_RULE.search(own):
            rule = LastingWish(sentence, False)
    return rule


def typed_wish(turn: str) -> LastingWish | None:
    """One that is worth suggesting: the person typed it, and it names something."""
    if not lasting_wish(turn):
        return None
    parts = typed_parts(turn)
    for wish, lasts in filter(None, (lasting_wish(part) for part in parts if part)):
        is_telling = len(wish) <= _LONGEST_WISH and len(stems(wish) - stems("remember future forward")) >= _LEAST_WORDS
        # Plans and reviews are full of "always" and "never".
        if is_telling and (lasts or _is_plain(turn, parts, wish)):
            return LastingWish(one_line(wish, _LONGEST_WISH), lasts)
    return None


def _is_plain(text: str, parts: list[str | None], wish: str) -> bool:
    """Whether the turn can hardly hold anything pasted."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    is_introduced = text.partition(wish)[0].rstrip().endswith(":") or any(line.endswith(":") for line in lines[:-1])
    is_short = len(text) <= _LONGEST_PLAIN_TURN and len(lines) <= _MOST_PLAIN_LINES
    return None not in parts and is_short and not is_introduced
