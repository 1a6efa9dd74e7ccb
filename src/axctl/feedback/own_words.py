"""A human turn's own words: what is left without its code and quotations, and where its clauses and sentences start."""

import re

from axctl.base.patterns import lazy_pattern

# What a person asks for is at the start of a long turn; the rest is mostly pasted.
OWN_WORDS_LENGTH = 2000

_QUOTED = lazy_pattern(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|\u201c[^\u201c\u201d\n]*\u201d"
    # Quoted lines, and those pasted from a terminal.
    r"|^(?:>|[$\u276f] |error:|fatal:)[^\n]*",
    re.DOTALL | re.MULTILINE,
)
# The start of a sentence or clause, and the small words that may open it.
CLAUSE = r"(?:^|[.,;:!?\n] ?|\s-+ )(?:(?:and|but|so|also|then|now|ok|okay|please|just|let's|lets) )*"
_SENTENCE_END = lazy_pattern(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")


def own_words(text: str, gap: str = " ") -> str:
    """The start of a turn in lower case, with `gap` in place of its code and quotations."""
    words = text[:OWN_WORDS_LENGTH].replace("\u2019", "'")
    if "\n" in words or "`" in words or '"' in words or "\u201c" in words or _QUOTED.match(words):
        words = _QUOTED.sub(gap, words)
    return words.lower().strip()


def matched_words(match: re.Match[str]) -> str:
    return " ".join(match[0].lstrip(".,;:!?- \n").split())


def sentences(text: str) -> list[str]:
    return [one.strip() for one in _SENTENCE_END.split(text) if one.strip()]
