"""What in the spend could be otherwise? A finding is a measured amount, its evidence, and one action.

Findings are not parts: two may count the same tokens.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from axctl.base.text import counted
from axctl.costs.breakdown import Whole
from axctl.costs.call_names import LARGE_READ, LARGE_RESULT, SUBAGENTS, about, narrower
from axctl.costs.ledger import LONG_CONTEXT, Charge
from axctl.costs.ledgers import Billed
from axctl.costs.summary import BYTES_PER_TOKEN
from axctl.harnesses import instruction_files
from axctl.store.database import Store
from axctl.store.short_ids import short_id

_LEAST_SHARE = 0.01
_CITED = 3
_LARGE_INSTRUCTIONS = 2_500
# A harness's own prompt and tools take up to about 20,000 tokens, and that much nobody can change.
_LARGE_START = 30_000
_LARGE_SUBAGENT_START = 60_000


@dataclass(frozen=True)
class Cited:
    """A session's share of a finding, and its dearest turn."""

    session_id: str
    short_id: str
    title: str | None
    turn_seq: int
    cost_usd: float
    tokens: int


@dataclass(frozen=True)
class Waste:
    kind: str
    text: str
    # What it cost. Not all of that could have been saved.
    cost_usd: float
    tokens: int
    share: float
    is_estimate: bool
    action: str
    # The command, file or server that it is about.
    subject: str | None
    sessions: int
    evidence: list[Cited]


Case = tuple[Billed, Charge]


class _Found(NamedTuple):
    kind: str
    cases: Sequence[Case]
    text: str
    action: str
    subject: str | None = None
    is_estimate: bool = False


class _Spend:
    def __init__(self, store: Store, billed: Sequence[Billed]) -> None:
        self.store, self.billed = store, billed
        self._cases: dict[str, list[Case]] = defaultdict(list)
        for session in billed:
            for charge in session.charges:
                self._cases[charge.kind or charge.part].append((session, charge))

    def of(self, kind: str, least_size: float = 0) -> list[Case]:
        return [case for case in self._cases[kind] if case[1].size >= least_size]


def _by_name(cases: Iterable[Case], *, per_project: bool = False) -> Iterator[tuple[str, list[Case]]]:
    named = defaultdict(list)
    for session, charge in cases:
        named[charge.name, per_project and session.repository_id].append((session, charge))
    return ((name, found) for (name, _), found in named.items())


def _typical(cases: Sequence[Case]) -> str:
    return f"{'typically' if len(cases) > 1 else 'about'} {about(median(charge.size for _, charge in cases))}"


def _sessions(cases: Sequence[Case]) -> int:
    return len({session.root_id for session, _ in cases})


def _often(cases: Sequence[Case]) -> str:
    times = "once" if len(cases) == 1 else f"{len(cases):,} times"
    return times + (f" in {count:,} sessions" if (count := _sessions(cases)) > 1 else "")


def _dearest_names(cases: Sequence[Case]) -> list[str]:
    tokens: Counter[str] = Counter()
    for _, charge in cases:
        tokens[charge.name] += round(charge.tokens)
    return [f"`{name}`" for name, _ in tokens.most_common(_CITED)]


def _breaks(spend: _Spend) -> Iterator[_Found]:
    if cases := [(session, charge) for session, charge in spend.of("break") if not charge.name]:
        yield _Found(
            "break",
            cases,
            f"Work went on after a break had emptied the cache, {_often(cases)}. "
            f"The context was sent again at full price, {_typical(cases)}.",
            "Compact a long session before you step away. After a break, start a new session for a new task.",
        )


def _waits(spend: _Spend) -> Iterator[_Found]:
    if cases := [(session, charge) for session, charge in spend.of("break") if charge.name not in ("", SUBAGENTS)]:
        yield _Found(
            "wait",
            cases,
            f"The cache ran out while a call was running or waiting for your approval, {_often(cases)}: "
            f"above all {', '.join(_dearest_names(cases))}.",
            "Allow routine commands in the agent's permissions, and turn on its notifications for the rest.",
        )


def _model_changes(spend: _Spend) -> Iterator[_Found]:
    if cases := spend.of("model_change"):
        yield _Found(
            "model_change",
            cases,
            f"The model changed in the middle of a session, {_often(cases)}: above all {_dearest_names(cases)[0]}. "
            f"The new one read the context at full price, {_typical(cases)}.",
            "Keep one model for a session, and give a task for another model a new session.",
        )


def _long_contexts(spend: _Spend) -> Iterator[_Found]:
    if cases := [(session, session.beyond) for session in spend.billed if session.beyond.tokens]:
        yield _Found(
            "long_context",
            cases,
            f"{counted(_sessions(cases), 'session')} grew past {LONG_CONTEXT:,} tokens, the largest to "
            f"{about(max(charge.size for _, charge in cases))}. Every later request read the excess again.",
            "Start a new session when a task is done, or compact between the steps of a long one.",
        )


def _command_outputs(spend: _Spend) -> Iterator[_Found]:
    for name, cases in _by_name(spend.of("command", LARGE_RESULT)):
        text = f"`{name}` printed a long result {_often(cases)}, {_typical(cases)}, which later requests carried."
        yield _Found("command_output", cases, text, f"Tell the agent: {narrower(name)}", name, True)


def _tool_outputs(spend: _Spend) -> Iterator[_Found]:
    for name, cases in _by_name(spend.of("tool", LARGE_RESULT)):
        source = "A subagent" if name == SUBAGENTS else f"The tool `{name}`"
        text = f"{source} gave a long result {_often(cases)}, {_typical(cases)}, which later requests carried."
        ask = "ask subagents for a short report" if name == SUBAGENTS else f"narrow what it asks `{name}` for"
        yield _Found("tool_output", cases, text, f"Tell the agent to {ask}.", name, True)


def _files(spend: _Spend) -> Iterator[_Found]:
    for name, cases in _by_name(spend.of("file", LARGE_READ), per_project=True):
        text = f"`{name}` was read at length {_often(cases)}, {_typical(cases)}, which later requests carried."
        action = "Split the file, or tell the agent to search it and read only the lines that it needs."
        yield _Found("large_file", cases, text, action, name, True)


def _long_reads(spend: _Spend) -> Iterator[_Found]:
    cases = spend.of("file", LARGE_READ)
    if (files := len({charge.name for _, charge in cases})) > _CITED:
        yield _Found(
            "long_reads",
            cases,
            f"{files:,} files were read more than {LARGE_READ:,} tokens at a time, {_often(cases)}: "
            f"above all {', '.join(_dearest_names(cases))}.",
            "Split those files, or tell the agent to search a long file and read only the lines that it needs.",
            is_estimate=True,
        )


def _mcp_outputs(spend: _Spend) -> Iterator[_Found]:
    for name, cases in _by_name(spend.of("mcp_server", LARGE_RESULT)):
        text = f"The MCP server `{name}` gave a long result {_often(cases)}, {_typical(cases)}."
        action = "Tell the agent to ask it for fewer rows and fields, or to call it from a subagent."
        yield _Found("mcp_output", cases, text, action, name, True)


def _skill_texts(spend: _Spend) -> Iterator[_Found]:
    if cases := spend.of("skills", LARGE_RESULT):
        text = f"A long skill was loaded {_often(cases)}, {_typical(cases)}, which later requests carried."
        action = "Keep a skill's own file short, and move its reference material to files that it links."
        yield _Found("large_skill", cases, text, action, is_estimate=True)


def _starts(spend: _Spend) -> Iterator[_Found]:
    """A fork or a subagent may start with its parent's history, which is another matter."""
    starts = spend.of("start", _LARGE_START)
    if cases := [case for case in starts if not case[0].relation and case[0].has_exact_requests]:
        yield _Found(
            "large_start",
            cases,
            f"{counted(len(cases), 'session')} opened with {_typical(cases)}: the harness's own prompt, tools, "
            "skills, instructions and the first message. Every request paid for them.",
            "Shorten the instruction files (`ax instructions`), and turn off MCP servers and plugins that go unused.",
        )


def _subagent_starts(spend: _Spend) -> Iterator[_Found]:
    if cases := [case for case in spend.of("start", _LARGE_SUBAGENT_START) if case[0].relation == "subagent"]:
        text = f"{counted(len(cases), 'subagent')} started with {_typical(cases)} of context, before any work."
        yield _Found(
            "subagent_start", cases, text, "Tell the agent to brief a subagent, and not to pass on its history."
        )


def _instruction_files(spend: _Spend) -> Iterator[_Found]:
    """A file's share of each opening context, by its size today."""
    roots = dict(spend.store.rows("SELECT id, root_path FROM repository"))
    began = dict(spend.store.rows("SELECT id, started_at FROM session"))
    starts = defaultdict(list)
    loaded: dict[str, list[Case]] = defaultdict(list)
    for session, charge in spend.of("start"):
        starts[session.source, roots.get(session.repository_id)].append((session, charge))
    for (source, root), cases in starts.items():
        sizes = (len(instruction_files.text_of(path).encode()) for path in instruction_files.loaded(source, root))
        is_large = max(sizes, default=0) >= _LARGE_INSTRUCTIONS * BYTES_PER_TOKEN
        for path, since in instruction_files.loaded_since(source, root).items() if is_large else ():
            loaded[path] += [case for case in cases if since <= (began[case[0].id] or "")]
    for path, cases in loaded.items():
        size = len(instruction_files.text_of(path).encode()) / BYTES_PER_TOKEN
        own = [
            (session, replace(one, tokens=one.tokens * size / one.size, usd=one.usd * size / one.size))
            for session, one in cases
            if one.size > size
        ]
        if size >= _LARGE_INSTRUCTIONS and own:
            name = os.path.join(*path.split(os.sep)[-2:])
            sessions = counted(_sessions(own), "session")
            text = f"`{name}` is about {about(size)} today, and was in every request of {sessions}."
            action = "Move what few sessions need into files that it links. `ax instructions` shows each section."
            yield _Found("instruction_file", own, text, action, path, True)


_RECOGNISERS: list[Callable[[_Spend], Iterator[_Found]]] = [
    _breaks,
    _waits,
    _model_changes,
    _long_contexts,
    _command_outputs,
    _tool_outputs,
    _files,
    _long_reads,
    _mcp_outputs,
    _skill_texts,
    _starts,
    _subagent_starts,
    _instruction_files,
]


def _amount(charges: Iterable[Charge]) -> tuple[float, int]:
    listed = list(charges)
    return round(sum(charge.usd for charge in listed), 8), round(sum(charge.tokens for charge in listed))


def title_of(store: Store, session_id: str | None) -> str | None:
    title: str | None = store.value(
        "SELECT coalesce(label, title, description) FROM session WHERE id = ?", (session_id,)
    )
    return title


def _evidence(store: Store, cases: Sequence[Case], whole: Whole) -> list[Cited]:
    by_session = defaultdict(list)
    for session, charge in cases:
        by_session[session.id].append(charge)
    cited = []
    for id, charges in sorted(by_session.items(), key=lambda one: -whole.share(*_amount(one[1])))[:_CITED]:
        dearest = max(charges, key=lambda charge: whole.share(charge.usd, charge.tokens))
        cited.append(Cited(id, short_id(store, id), title_of(store, id), dearest.turn_seq, *_amount(charges)))
    return cited


def findings(store: Store, billed: Sequence[Billed], whole: Whole) -> list[Waste]:
    """Largest first."""
    spend, found = _Spend(store, billed), []
    for one in (one for recognise in _RECOGNISERS for one in recognise(spend)):
        usd, tokens = _amount(charge for _, charge in one.cases)
        if (share := whole.share(usd, tokens)) >= _LEAST_SHARE:
            details = (one.is_estimate, one.action, one.subject, _sessions(one.cases))
            found.append(Waste(one.kind, one.text, usd, tokens, share, *details, _evidence(store, one.cases, whole)))
    return sorted(found, key=lambda finding: -finding.share)
