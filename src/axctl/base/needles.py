"""Finding which of many fixed strings a text holds, in one pass. It keeps most text away from slower rules."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind


class Needles:
    """Matches whatever the case of ASCII letters."""

    def __init__(self, needles: Iterable[str]) -> None:
        self._needles = list(dict.fromkeys(needle.lower() for needle in needles))
        # This match kind is the one that the library speeds up with SIMD.
        matcher = BytesAhoCorasick(
            [needle.encode() for needle in self._needles], MatchKind.LeftmostLongest, Implementation.DFA
        )
        self._find = matcher.find_matches_as_indexes

    def found_in(self, text: str) -> list[str]:
        """The needles that occur, in lower case, apart from any that overlap an earlier one."""
        matches = self._find(text.encode("utf-8", "replace").lower())
        return [self._needles[match[0]] for match in matches] if matches else []
