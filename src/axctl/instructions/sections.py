"""What each section of a loaded file costs, beside how many sessions had any use for it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from axctl.base.period import Period
from axctl.base.redaction import redact
from axctl.instructions import named_paths
from axctl.instructions.drafts import SHELLS
from axctl.instructions.inventory import Checkout, File, tokens_in
from axctl.instructions.prose import Heading, Passage, spans
from axctl.store.scope import SESSION_IN_SCOPE, Scope

_FILES = f"""
    SELECT DISTINCT root_id, file FROM session CROSS JOIN file_use ON session_id = session.id
    WHERE {SESSION_IN_SCOPE} AND file NOT NULL"""
_COMMANDS = f"""
    SELECT root_id, group_concat(substr(command, 1, 400), char(10))
    FROM session CROSS JOIN tool_call ON session_id = session.id
    WHERE {SESSION_IN_SCOPE} AND command NOT NULL GROUP BY root_id"""
_SESSIONS = f"SELECT count(DISTINCT root_id) FROM session WHERE {SESSION_IN_SCOPE} AND tool_calls > 0"
_COMMAND = re.compile(r"(?:\$ )?([a-z.][\w./-]* (?:run )?[a-z][\w:-]*)(?: |$)")
# A larger section is divided at its own headings.
_LARGEST_SHARE = 0.25


@dataclass(frozen=True)
class Section:
    path: str
    line: int
    heading: str
    tokens: int
    cost_usd: float | None
    # Those that read or edited a path that it names, or ran a command that it names. None when it names neither.
    sessions: int | None


def sections(checkout: Checkout, period: Period, costs: dict[str, float]) -> tuple[list[Section], int]:
    """The largest first, and the number of sessions in the period."""
    named = [
        (file, heading, end, set(_names(checkout, file, heading.number, end)))
        for file in checkout.files
        if file.always and checkout.is_read(file) and file.document.headings
        for heading, end in _divided(file, Heading(1, 0, ""), len(file.document.lines) + 1, file.document.headings)
    ]
    asked = Scope(period, checkout.scope.repository_ids).parameters
    users, found = _users(checkout, asked, {name for *_, names in named for name in names}), []
    for file, heading, end, names in named:
        if tokens := _tokens(file, heading.number, end):
            cost = costs[file.path] * tokens / file.tokens if file.path in costs else None
            sessions = len({one for name in names for one in users[name]}) if names else None
            found.append(Section(file.name, heading.number, redact(heading.text), tokens, cost, sessions))
    return sorted(found, key=lambda one: -one.tokens), checkout.store.value(_SESSIONS, asked)


def _tokens(file: File, start: int, end: int) -> int:
    return tokens_in("\n".join(file.document.lines[start - 1 : end - 1]))


def _divided(file: File, heading: Heading, end: int, inside: list[Heading]) -> Iterator[tuple[Heading, int]]:
    if not inside or _tokens(file, heading.number, end) <= _LARGEST_SHARE * file.tokens:
        yield heading, end
        return
    level = min(one.level for one in inside)
    starts = [at for at, one in enumerate(inside) if one.level == level]
    yield heading, inside[starts[0]].number
    for at, following in zip(starts, [*starts[1:], len(inside)], strict=True):
        until = inside[following].number if following < len(inside) else end
        yield from _divided(file, inside[at], until, inside[at + 1 : following])


def _names(checkout: Checkout, file: File, start: int, end: int) -> Iterator[str]:
    for passage in file.document.passages_in(start, end):
        yield from (one.path for one in named_paths.mentions(passage, checkout.root) if checkout.tree.has(one.path))
        yield from (match[1] for code in _code(passage) if (match := _COMMAND.match(code)))


def _code(passage: Passage) -> list[str]:
    return spans(passage.text) if passage.language is None else [passage.text] * (passage.language in SHELLS)


def _users(checkout: Checkout, asked: dict[str, object], names: set[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for root_id, path in checkout.store.rows(_FILES, asked) if names else ():
        for name in names.intersection(named_paths.parts(path)):
            found[name].add(root_id)
    for root_id, commands in checkout.store.rows(_COMMANDS, asked) if names else ():
        words = commands.replace(";", " ").split()
        runs = (*pairwise(words), *zip(words, words[1:], words[2:], strict=False))
        for name in names.intersection([*words, *map(" ".join, runs)]):
            found[name].add(root_id)
    return found
