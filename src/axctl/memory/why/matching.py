"""Which lines of a file an edit wrote, judged by content alone.

Both texts become a string with one character for each token, without what formatters change: spacing, line breaks,
quotes, commas, semicolons and parentheses. A run is a stretch that the two strings share.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from axctl.base.edits import Change

_TOKEN = re.compile(r"""\w+|[^\w\s'"`,;()\\]""")
_FIRST_CODE, _CODES = 0x10000, 0x100000
# In letters: a shorter run may be chance, unless it is the whole edit.
_TELLING_RUN = 12
_LEAST_RUN = 2
# A line that the file has more often than this starts no run, unless the edit has no other.
_COMMON = 8
# In tokens: the lines of a run this long are looked for nowhere else.
_SURE_RUN = 200
_MOST_PLACES = 50
_LINES_AROUND = 20


class Alphabet:
    """One character for each token. Texts that are compared share one."""

    def __init__(self) -> None:
        self._codes: dict[str, str] = {}
        self._lines: dict[str, str] = {}
        self.letters: dict[str, int] = {}

    def _add(self, token: str) -> str:
        code = self._codes[token] = chr(_FIRST_CODE + len(self._codes) % _CODES)
        self.letters[code] = len(token) if token[0].isalnum() or len(token) > 1 else 0
        return code

    def line(self, text: str) -> str:
        if (coded := self._lines.get(text)) is None:
            known = self._codes.get
            coded = self._lines[text] = "".join([known(token) or self._add(token) for token in _TOKEN.findall(text)])
        return coded


class Tokens:
    def __init__(self, lines: Sequence[str], alphabet: Alphabet) -> None:
        self.lines = list(map(alphabet.line, lines))
        self.text = "".join(self.lines)
        self.backward = self.text[::-1]
        # Line n is text[starts[n] : starts[n + 1]].
        self.starts = [0, *accumulate(map(len, self.lines))]

    def lines_over(self, start: int, end: int) -> range:
        """The lines that hold the tokens from `start` to before `end`, with the empty ones between."""
        return range(bisect_right(self.starts, start) - 1, bisect_left(self.starts, end))

    def empty_lines_at(self, place: int) -> range:
        return range(bisect_left(self.starts, place), bisect_right(self.starts, place) - 1)


def split_lines(text: str) -> list[str]:
    """As git counts them."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


class _Run(NamedTuple):
    # In the edit's tokens. The same tokens are `shift` further on in the file.
    start: int
    end: int
    shift: int


class Match(NamedTuple):
    line: int
    # The letters in the run that holds the line.
    letters: int
    # The run is too long to be chance, and the file has it once.
    is_telling: bool


def _shared(one: str, at: int, other: str, other_at: int) -> int:
    """How far two strings agree from these places on."""
    length, step, most = 0, 8, min(len(one) - at, len(other) - other_at)
    while step := min(step, most - length):
        if one[at + length : at + length + step] == other[other_at + length : other_at + length + step]:
            length, step = length + step, step * 2
        else:
            most, step = length + step - 1, step // 2
    return length


class _Edit:
    def __init__(self, change: Change, alphabet: Alphabet) -> None:
        self.change, self._alphabet = change, alphabet
        self.new = Tokens(split_lines(change.new), alphabet)

    @cached_property
    def old(self) -> Tokens:
        return Tokens(split_lines(self.change.old), self._alphabet)

    @cached_property
    def added(self) -> list[bool]:
        """For each new line, whether the edit wrote it. An edit that only formats writes none."""
        if self.old.text == self.new.text:
            return [False] * len(self.new.lines)
        return [line[0] == "+" for line in Change("", self.change.old, self.change.new).diff() if line[0] != "-"]


class Matcher:
    """For some lines of one version of a file, numbered from 0."""

    def __init__(
        self, lines: Sequence[str], wanted: Sequence[int], was_there: Callable[[int, str], bool], alphabet: Alphabet
    ) -> None:
        """`was_there` says whether the file held some tokens before a line was last changed."""
        self._alphabet, self._wanted, self._was_there = alphabet, set(wanted), was_there
        self._file = file = Tokens(lines, alphabet)
        self._letters = [0, *accumulate(map(alphabet.letters.__getitem__, file.text))]
        first, last = max(0, min(wanted) - _LINES_AROUND), min(len(lines), max(wanted) + 1 + _LINES_AROUND)
        self._window = file.starts[first], file.starts[last]
        self._near = set(file.text[slice(*self._window)])
        self._known_places: dict[str, list[int]] = {}

    def _places(self, line: str) -> list[int]:
        """Where the file has a line's tokens, if it has them near the wanted lines."""
        if (places := self._known_places.get(line)) is None:
            places = self._known_places[line] = []
            text = self._file.text
            if line and self._near.issuperset(line) and text.find(line, *self._window) >= 0:
                for start, end in ((self._window[0], len(text)), (0, self._window[0] + len(line) - 1)):
                    while len(places) < _MOST_PLACES and (at := text.find(line, start, end)) >= 0:
                        places.append(at)
                        start = at + len(line)
        return places

    def _runs(self, new: Tokens, replaces_all: bool) -> list[_Run]:
        """Longest first."""
        text = self._file.text
        runs: list[_Run] = []
        reached: dict[int, int] = {}

        def grow(start: int, places: list[int]) -> None:
            for at in places:
                if reached.get(at - start, -1) <= start:
                    before = _shared(self._file.backward, len(text) - at, new.backward, len(new.text) - start)
                    reached[at - start] = end = start + _shared(text, at, new.text, start)
                    runs.append(_Run(start - before, end, at - start))

        common, placed_until = [], 0
        for start, line in zip(new.starts, new.lines, strict=False):
            places = self._places(line) if start >= placed_until else []
            if len(places) > _COMMON:
                common.append((start, places))
            elif places:
                grow(start, places)
                if len(places) == 1 and not replaces_all and runs[-1].end - runs[-1].start > _SURE_RUN:
                    placed_until = runs[-1].end
        for start, places in () if runs else common[:_COMMON]:
            grow(start, places)
        return sorted(runs, key=lambda run: run.start - run.end)

    def matches(self, change: Change, *, replaces_all: bool = False) -> Iterator[Match]:
        edit = _Edit(change, self._alphabet)
        # An edit's line is in one place: that of the longest run through it.
        longest = [0] * len(edit.new.lines)
        for run in self._runs(edit.new, replaces_all):
            for index in edit.new.lines_over(run.start, run.end):
                longest[index] = longest[index] or run.end - run.start
            start, end = run.start + run.shift, run.end + run.shift
            letters, text = self._letters[end] - self._letters[start], self._file.text
            if letters < _LEAST_RUN:
                continue
            over = self._file.lines_over(start, end)
            around = (*self._file.empty_lines_at(start), *over, *self._file.empty_lines_at(end))
            if written := [line for line in around if line in self._wanted and self._wrote(edit, run, line, longest)]:
                is_whole = run.end - run.start == len(edit.new.text)
                is_alone = text.find(text[start:end]) == text.rfind(text[start:end])
                is_telling = (is_alone and (is_whole or letters >= _TELLING_RUN)) or (is_whole and replaces_all)
                yield from (Match(line, letters, is_telling) for line in written)

    def _wrote(self, edit: _Edit, run: _Run, line: int, longest: list[int]) -> bool:
        new, (start, end) = edit.new, (at - run.shift for at in self._file.starts[line : line + 2])
        if start == end:
            empty = new.empty_lines_at(start)
            is_inside = run.start < start < run.end
            own = empty or (new.lines_over(start - 1, start + 1) if is_inside else empty)
            return bool(own) and (is_inside or run.end - run.start == len(new.text)) and edit.added[own[-1]]
        own = new.lines_over(max(start, run.start), min(end, run.end))
        if new.starts[own[0]] < run.start or new.starts[own[-1] + 1] > run.end:
            return False
        if not any(edit.added[index] and longest[index] == run.end - run.start for index in own):
            return False
        return (run.start <= start and end <= run.end) or self._is_part_of_line(edit, run, line)

    def _is_part_of_line(self, edit: _Edit, run: _Run, line: int) -> bool:
        """An edit may replace part of a line. The rest of the line must have been there, or someone added it later."""
        text, (start, end) = self._file.text, self._file.starts[line : line + 2]
        before, after = text[start : run.start + run.shift], text[run.end + run.shift : end]
        old = list(filter(None, edit.old.lines))
        if not old or (before and run.start) or (after and run.end < len(edit.new.text)):
            return False
        earlier = [before + old[0]] * bool(before) + [old[-1] + after] * bool(after)
        return all(self._was_there(line, tokens) for tokens in earlier)
