"""Choosing the part of a long message to quote."""

from collections.abc import Iterator, Mapping

from axctl.base.patterns import lazy_pattern
from axctl.base.search import folded
from axctl.base.text import one_line

_SENTENCE_END = lazy_pattern(r"(?<=[.!?\u3002])\s+")
# Rules, fences and the like, which say nothing.
_DECORATION = lazy_pattern(r"[\W_]*|```\w*")
_ENDINGS = ("ations", "ation", "ing", "ies", "ed", "es", "e", "s", "y")
_SHORTEST_STEM = 4
_LONGEST_PIECE = 240
_MOST_STARTS = 200


def stem(word: str) -> str:
    """What the other forms of a word start with, roughly."""
    word = folded(word)
    stems = (word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending))
    return next((one for one in stems if len(one) >= _SHORTEST_STEM), word)


def _pieces(text: str) -> Iterator[str]:
    for raw in text.replace("**", "").split("\n"):
        if not _DECORATION.fullmatch(line := " ".join(raw.split())):
            if line.startswith("#") and (heading := line.lstrip("#")).startswith(" "):
                line = heading[1:] + ":" * heading[-1].isalnum()
            for sentence in _SENTENCE_END.split(line) if len(line) > _LONGEST_PIECE else [line]:
                while len(sentence) > 2 * _LONGEST_PIECE:
                    cut = sentence.rfind(" ", _LONGEST_PIECE // 2, _LONGEST_PIECE) + 1 or _LONGEST_PIECE
                    yield sentence[:cut].rstrip()
                    sentence = sentence[cut:]
                yield sentence


def _densest(pieces: list[str], weights: Mapping[str, float], limit: int) -> int:
    """Where the stretch with the weightiest stems starts."""
    if _end(pieces, 0, limit) >= len(pieces):
        return 0
    held = [{word for word in weights if word in plain} for plain in map(folded, pieces)]

    def weight(start: int) -> float:
        return sum(weights[word] for word in sorted(set().union(*held[start : _end(pieces, start, limit)])))

    starts = sorted((start for start, words in enumerate(held) if words), key=lambda start: -len(held[start]))
    return max(sorted(starts[:_MOST_STARTS]), key=weight, default=0)


def _joined(pieces: list[str], start: int, limit: int) -> str:
    end = _end(pieces, start, limit) + 1
    return one_line("…" * bool(start) + " ".join(pieces[start:end]) + " …" * (end < len(pieces)), limit)


def passage(text: str, weights: Mapping[str, float], limit: int) -> str:
    """The stretch of at most `limit` characters that holds the weightiest stems, on one line."""
    pieces = list(_pieces(text))
    start = _densest(pieces, weights, limit * 2 // 3)
    if _end(pieces, 0, limit) >= _end(pieces, start, limit * 2 // 3):
        return _joined(pieces, 0, limit)
    # A line is easier to follow after the one before it.
    return _joined(pieces, start - (start > 0 and len(pieces[start - 1]) < limit // 4), limit)


def with_opening(text: str, weights: Mapping[str, float], limit: int) -> str:
    """The start of a message, which says what it is about, and the best passage of the rest."""
    pieces = list(_pieces(text))
    rest = _end(pieces, 0, limit // 2) + 1
    start = rest + _densest(pieces[rest:], weights, limit // 3)
    if start == rest or _end(pieces, 0, limit) >= _end(pieces, start, limit // 3):
        return _joined(pieces, 0, limit)
    opening = one_line(" ".join(pieces[:rest]), limit * 3 // 5)
    return f"{opening} {_joined(pieces, start, limit - len(opening) - 1)}"


def _end(pieces: list[str], start: int, limit: int) -> int:
    """The first piece that does not fit, and at least the second."""
    end, length = start + 1, len(pieces[start]) if pieces else 0
    while end < len(pieces) and (length := length + len(pieces[end]) + 1) <= limit:
        end += 1
    return end
