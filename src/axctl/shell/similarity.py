"""Whether two short texts say the same thing."""

import re
from functools import cache, lru_cache

import apsw

from axctl.shell.commands import word_set

SIMILAR = 0.5
_LONGEST_TEXT = 2_000
# Beside the usual ones, the words that make a turn a correction without saying what it is about.
_STOP_WORDS = word_set(
    "a about actually again all also always am an and any are as at be been before but by can could did didn do does "
    "doesn don for forgot from get go had has have here how i if in instead into is isn it its just let like ll me "
    "meant my need never no nope not now of ok okay on one only or our out please re right said should so some still "
    "stop than that the their them then there these they this those to told up us ve wait want was we were what when "
    "which why will with would wrong yes you your"
)
Stems = frozenset[str]


@cache
def _porter() -> apsw.FTS5Tokenizer:
    """The stemmer that search uses."""
    return apsw.Connection("").fts5_tokenizer("porter", ["unicode61"])


@lru_cache(maxsize=4096)
def stems(text: str) -> Stems:
    words = [word for word in re.findall(r"\w\w+", text[:_LONGEST_TEXT].lower()) if word not in _STOP_WORDS]
    tokens = _porter()(
        " ".join(words).encode(), apsw.FTS5_TOKENIZE_DOCUMENT, None, include_offsets=False, include_colocated=False
    )
    return frozenset(map(str, tokens))


def overlap(one: Stems, other: Stems) -> float:
    return len(one & other) / len(one | other) if one and other else 0.0


def is_similar(one: Stems, other: Stems) -> bool:
    return overlap(one, other) >= SIMILAR


def grouped(texts: list[Stems], known: list[Stems]) -> dict[Stems, list[int]]:
    """The indexes of similar texts, under a key that is one of `known`, or else the first text of its group."""
    groups: dict[Stems, list[int]] = {}
    keys_by_stem: dict[str, list[Stems]] = {}

    def open_group(key: Stems) -> Stems:
        groups[key] = []
        for stem in key:
            keys_by_stem.setdefault(stem, []).append(key)
        return key

    for key in known:
        open_group(key)
    for index, text in enumerate(texts):
        sharing = dict.fromkeys(key for stem in sorted(text) for key in keys_by_stem.get(stem, ()))
        similar = [key for key in sharing if is_similar(key, text)]
        best = max(similar, key=lambda key: (key in known, overlap(key, text)), default=None)
        groups[best or open_group(text)].append(index)
    return {key: members for key, members in groups.items() if members}
