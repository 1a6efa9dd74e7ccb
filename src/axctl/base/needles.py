"""Finding which of many fixed strings a text holds, in one pass. It keeps most text away from slower rules."""

from collections.abc import Callable, Iterable
from functools import cached_property


class Needles:
    """Matches whatever the case of ASCII letters."""

    def __init__(self, needles: Iterable[str]) -> None:
        self._needles = list(dict.fromkeys(needle.lower() for needle in needles))

    @cached_property
    def _find(self) -> Callable[[bytes], list[int] | None]:
        # Most hooks search for nothing, and so are spared the import.
        import re2

        options = re2.Options()
        options.literal, options.case_sensitive, options.encoding = True, False, re2.Options.Encoding.LATIN1
        wanted = re2.Set.SearchSet(options)
        for needle in self._needles:
            wanted.Add(needle.encode())
        wanted.Compile()
        find: Callable[[bytes], list[int] | None] = wanted.Match
        return find

    def found_in(self, text: str) -> list[str]:
        """The needles that occur, in lower case."""
        found = self._find(text.encode("utf-8", "replace"))
        return [self._needles[index] for index in found] if found else []
