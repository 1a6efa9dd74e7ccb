"""Refusing regular expressions that can run long.

Matching backtracks wherever the next character does not settle a choice: whether a repeat goes on, or which
alternative applies. Such a choice inside a repeat takes exponential time, and each one in a row multiplies the time
by the length of the text.
"""

import re
import warnings
from importlib import import_module
from typing import Any

_PARSER: Any = import_module("re._parser")
_LONGEST = 500
# A repeat that can match at most this many times is a small choice, like an alternative.
_FEW = 16
_MOST_SMALL_CHOICES = 1024
_MOST_LONG_REPEATS = 2
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_SAMPLE_CHARACTERS = frozenset(map(chr, range(128))) | frozenset("é٣\u2003€")

Characters = frozenset[str]
_NONE: Characters = frozenset()


class _SlowError(Exception):
    pass


def objection(source: str) -> str | None:
    """Why a regular expression is not accepted."""
    if len(source) > _LONGEST:
        return f"is longer than {_LONGEST} characters"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            re.compile(source)
            _Analysis(_PARSER.parse(source)).run()
    except (re.error, FutureWarning, OverflowError, RecursionError) as error:
        return f"is not a valid regular expression: {error}"
    except _SlowError as error:
        return f"could run for a long time: {error}"
    return None


class _Analysis:
    def __init__(self, tree: Any) -> None:
        self._tree = tree
        numbers = map(int, re.findall(r"\d+", repr(tree)))
        self._alphabet = _SAMPLE_CHARACTERS | {chr(code) for code in numbers if code <= 0x10FFFF}
        self._small_choices = 1
        self._flags = tree.state.flags

    def run(self) -> None:
        if self._sequence(self._tree, _NONE, is_repeated=False, is_leading=True) > _MOST_LONG_REPEATS:
            raise _SlowError("it has too many open-ended parts such as `.*`. A search needs none at its start")
        if self._small_choices > _MOST_SMALL_CHOICES:
            raise _SlowError("it has too many optional parts that can match the same text")

    def _sequence(self, nodes: Any, follow: Characters, *, is_repeated: bool, is_leading: bool) -> int:
        """How many times over the text's length multiplies the work."""
        degree, nodes = 0, list(nodes)
        for index in reversed(range(len(nodes))):
            leads = is_leading and all(self._start([node])[1] and str(node[0]) != "AT" for node in nodes[:index])
            degree += self._node(nodes[index], follow, is_repeated=is_repeated, is_leading=leads)
            first, may_be_empty = self._start([nodes[index]])
            follow = first | follow if may_be_empty else first
        return degree

    def _node(self, node: Any, follow: Characters, *, is_repeated: bool, is_leading: bool) -> int:
        name, value = str(node[0]), node[1]
        if name.startswith("GROUPREF"):
            raise _SlowError("it refers back to a group")
        if name.endswith("REPEAT"):
            return self._repeat(value[0], value[1], value[2], follow, is_repeated=is_repeated, is_leading=is_leading)
        if name == "BRANCH":
            starts = [first | follow if empty else first for first, empty in map(self._start, value[1])]
            if sum(map(len, starts)) > len(_NONE.union(*starts)):
                self._choice(len(starts), is_repeated=is_repeated)
            return max(self._sequence(one, follow, is_repeated=is_repeated, is_leading=is_leading) for one in value[1])
        if name.startswith("ASSERT"):
            # It is tried afresh at every position that reaches it, as a search is.
            degree = self._sequence(value[1], _NONE, is_repeated=False, is_leading=is_leading or is_repeated)
            return degree + bool(degree and is_repeated)
        if name in ("SUBPATTERN", "ATOMIC_GROUP"):
            self._flags |= value[1] if name == "SUBPATTERN" else 0
            return self._sequence(_body(node), follow, is_repeated=is_repeated, is_leading=is_leading)
        return 0

    def _repeat(
        self, least: int, most: int, body: Any, follow: Characters, *, is_repeated: bool, is_leading: bool
    ) -> int:
        first, may_be_empty = self._start(body)
        inner_follow = first | follow if most > 1 else follow
        degree = self._sequence(
            body, inner_follow, is_repeated=is_repeated or most > 1, is_leading=is_leading and most <= _FEW
        )
        is_open = least < most and bool(first & follow or may_be_empty)
        if is_open:
            self._choice(most - least + 1 if most <= _FEW else 1, is_repeated=is_repeated)
        if most <= _FEW:
            return degree
        # Lines are cut to a limit, so a repeat that runs across them costs more than one that cannot.
        spans_lines = "\n" in first and not "".join(first).isspace()
        return degree + is_open + is_leading + (is_open and spans_lines) + 2 * (is_leading and spans_lines)

    def _choice(self, options: int, *, is_repeated: bool) -> None:
        if is_repeated:
            raise _SlowError("a repeated group can match the same text in several ways, as `(a+)+` can")
        self._small_choices *= options

    def _start(self, nodes: Any) -> tuple[Characters, bool]:
        """The characters that a sequence can begin with, and whether it can match nothing."""
        found = _NONE
        for node in nodes:
            first, may_be_empty = self._node_start(node)
            found |= first
            if not may_be_empty:
                return found, False
        return found, True

    def _node_start(self, node: Any) -> tuple[Characters, bool]:
        name, value = str(node[0]), node[1]
        if name.endswith("REPEAT"):
            first, may_be_empty = self._start(value[2])
            return first, may_be_empty or not value[0]
        if name == "BRANCH":
            firsts, empties = zip(*map(self._start, value[1]), strict=True)
            return _NONE.union(*firsts), any(empties)
        if name in ("SUBPATTERN", "ATOMIC_GROUP"):
            return self._start(_body(node))
        if name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            found = self._characters(name, value)
            return (found | {one.swapcase() for one in found} if self._flags & re.IGNORECASE else found), False
        return _NONE, True

    def _characters(self, name: str, value: Any) -> Characters:
        if name == "IN":
            members = _NONE.union(*(self._characters(str(kind), one) for kind, one in value if str(kind) != "NEGATE"))
            return self._alphabet - members if str(value[0][0]) == "NEGATE" else members
        if name == "RANGE":
            return frozenset(one for one in self._alphabet if value[0] <= ord(one) <= value[1])
        if name == "CATEGORY":
            members = frozenset(filter(re.compile(_CATEGORIES[str(value).rpartition("_")[2]]).match, self._alphabet))
            return self._alphabet - members if "NOT" in str(value) else members
        if name == "ANY":
            return self._alphabet if self._flags & re.DOTALL else self._alphabet - {"\n"}
        return frozenset(chr(value)) if name == "LITERAL" else self._alphabet - {chr(value)}


def _body(group: Any) -> Any:
    return group[1][3] if str(group[0]) == "SUBPATTERN" else group[1]
