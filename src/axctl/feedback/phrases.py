"""The two- and three-word phrases that a user keeps typing, and the trouble that they come with."""

from collections import defaultdict
from typing import Any, NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.feedback.own_words import own_words

MOST_PHRASES = 1000
STOP_WORDS = frozenset(
    """about after all also am an and any are as at be because been before being both but by can could did do does
    doing for from had has have he her here him his how i'd i'll i'm i've if in into is it it's its just let let's lets
    me my of ok okay on or our please she should so some such than that that's the their them then there there's these
    they this those to too us very was we we'd we'll we're we've were what what's when where which while who why will
    with would you you're you've your""".split()
)
# A phrase does not cross punctuation, or anything that is not a plain word: a URL, a path, a name in code.
_WORD = lazy_pattern(r"\(?([^\W\d_]+(?:['-][^\W\d_]+)*)([).,;:!?]*)")
_NEAR = ("near_correction_count", "near_failed_tool_count", "near_edit_count", "near_verification_count")


class TypedTurn(NamedTuple):
    session_id: str
    ts: str | None
    text: str
    is_correction: int
    follows_failure: int
    follows_edit: int
    asks_verification: int

    @property
    def has_trouble(self) -> bool:
        return bool(self.is_correction or self.follows_failure)


def phrases(text: str) -> list[str]:
    found = []
    for line in own_words(text, gap=" . ").split("\n"):
        run: list[str] = []
        for token in line.split():
            word, ending = (token, "") if token.isalpha() else _split(token)
            if len(word) > 1 and word not in STOP_WORDS:
                run.append(word)
                if len(run) > 1:
                    found.append(f"{run[-2]} {word}")
                if len(run) > 2:
                    found.append(f"{run[-3]} {found[-1]}")
            if ending:
                run = []
    return found


def _split(token: str) -> tuple[str, str]:
    match = _WORD.fullmatch(token)
    return (match[1], match[2]) if match else ("", token)


def recurring_phrases(turns: list[TypedTurn], limit: int) -> list[dict[str, Any]]:
    """`count` is occurrences; the other counts are of turns."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for index, turn in enumerate(turns):
        for phrase in phrases(turn.text):
            places[phrase].append(index)
    signals = [turn.has_trouble for turn in turns]
    ranked = sorted(
        (-sum(signals[index] for index in set(seen)), -len(seen), phrase)
        for phrase, seen in places.items()
        if len(seen) > 1
    )
    return [
        _row(phrase, -count, [turns[index] for index in set(places[phrase])])
        for _, count, phrase in ranked[: min(limit, MOST_PHRASES)]
    ]


def _row(phrase: str, count: int, turns: list[TypedTurn]) -> dict[str, Any]:
    near = [sum(column) for column in zip(*(turn[3:] for turn in turns), strict=True)]
    times = [turn.ts for turn in turns if turn.ts]
    return {
        "ngram": phrase,
        "n": phrase.count(" ") + 1,
        "count": count,
        "sessions": len({turn.session_id for turn in turns}),
        **dict(zip(_NEAR, near, strict=True)),
        "signal_count": sum(turn.has_trouble for turn in turns),
        "first_seen": min(times, default=None),
        "last_seen": max(times, default=None),
    }
