"""Globs over words and paths. The usual ones need no regular expression, which hooks have no time to compile."""

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MOST_EXPANSIONS = 64


def word_matches(pattern: str, word: str) -> bool:
    if pattern == word:
        return True
    if "?" in pattern or "[" in pattern:
        from fnmatch import fnmatchcase

        return fnmatchcase(word, pattern)
    if "*" not in pattern:
        return False
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(word) - len(last)
    if position > end or not word.startswith(first) or not word.endswith(last):
        return False
    for part in middle:
        if (found := word.find(part, position, end)) < 0:
            return False
        position = found + len(part)
    return True


def leads(patterns: "Sequence[str]", words: "Sequence[str]") -> bool:
    """Whether the words begin with the patterns, where `**` stands for any number of words."""
    reached: Sequence[int] = (0,)
    for pattern in patterns:
        if pattern == "**":
            reached = range(reached[0], len(words) + 1)
        elif not (reached := [at + 1 for at in reached if at < len(words) and word_matches(pattern, words[at])]):
            return False
    return True


def expanded(pattern: str) -> list[str]:
    """`*.{ts,tsx}` gives two patterns. It stops once there are too many."""
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) <= MOST_EXPANSIONS:
        current = waiting.pop()
        inner, closing, after = current.partition("}")
        before, opening, choices = inner.rpartition("{")
        if opening and closing and "," in choices:
            waiting += [before + choice + after for choice in choices.split(",")]
        else:
            done.append(current)
    return done


def _is_a_bare_name(pattern: str) -> bool:
    """`board.json`, `.env`, `Makefile` or `*.py`. A plain word such as `src` is a folder at the top."""
    return "/" not in pattern and pattern != "." and ("*" in pattern or "." in pattern or pattern.endswith("file"))


@lru_cache(maxsize=1024)
def _alternatives(pattern: str) -> list[list[str]]:
    """Each as its parts. As in .gitignore, a bare file name is found in any folder."""
    return [
        ["**", one] if _is_a_bare_name(one) else [part for part in one.split("/") if part not in ("", ".")]
        for one in expanded(pattern.removeprefix("!"))
    ]


@lru_cache(maxsize=8192)
def path_matches(patterns: tuple[str, ...], file: str) -> bool:
    """Whether a file, or a folder that holds it, is included by one pattern and excluded by none."""
    parts = file.split("/")
    found = [pattern[0] != "!" for pattern in patterns if any(leads(one, parts) for one in _alternatives(pattern))]
    return bool(found) and all(found)
