"""Where the time went: the commands that agents waited for, and checks that had nothing new to check."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from statistics import median_low

from msgspec import Struct

from axctl.base.period import Period
from axctl.costs.call_names import chain_name, pipelines
from axctl.costs.remembered import per_session
from axctl.shell import commands
from axctl.store.database import Store
from axctl.store.scope import during

_SLOW_SECONDS = 5
# A call's time includes any wait for the user's approval. So a command must be slow in a fair share of its runs, no
# run counts for more than a few typical ones, and one that took over an hour is left out.
_LEAST_SLOW_SHARE = 0.25
_MOST_TYPICAL_RUNS = 3
_LONGEST_SECONDS = 3600
_HABIT = 3
_LOOKING = commands.READ_PROGRAMS | commands.SEARCH_PROGRAMS | {"ls", "wc", "git status", "git diff", "git log"}
_CALLS = f"""
    SELECT session_id, turn_seq, kind, command_norm, check_kind NOT NULL, ifnull(duration_ms, 0) / 1e3,
        status IN ('ok', 'error') AND {during()}, command
    FROM tool_call WHERE session_id = :session AND kind NOT IN ('read', 'search', 'plan') ORDER BY seq"""
_PROMPT_BETWEEN = "SELECT 1 FROM turn WHERE session_id = ? AND seq > ? AND seq <= ? AND role = 'user' LIMIT 1"


@dataclass(frozen=True)
class Waited:
    command: str
    runs: int
    sessions: int
    seconds: float
    median_seconds: float
    # The longest run.
    session_id: str
    turn_seq: int


@dataclass(frozen=True)
class Time:
    # Of runs that took at least five seconds.
    slowest: list[Waited]
    # The same check again, with no edit, prompt or other command since. Only the repeats are counted.
    repeated_checks: list[Waited]


class _Call(Struct, gc=False):
    session_id: str
    turn_seq: int
    kind: str
    norm: str | None
    is_check: bool
    seconds: float
    # It finished, and is in the period.
    counts: bool
    command: str | None


def _ranked(runs: Iterable[_Call], limit: int) -> list[Waited]:
    """Longest in all first, and what ran only once or twice after the rest."""
    named = defaultdict(list)
    for run in runs:
        if run.seconds <= _LONGEST_SECONDS and (name := chain_name(run.command or "", run.norm)):
            named[name].append(run)
    found = []
    for name, own in named.items():
        typical, longest = median_low(run.seconds for run in own), max(own, key=lambda run: run.seconds)
        seconds = round(sum(min(run.seconds, _MOST_TYPICAL_RUNS * typical) for run in own), 1)
        sessions = len({run.session_id for run in own})
        found.append(Waited(name, len(own), sessions, seconds, round(typical, 1), longest.session_id, longest.turn_seq))
    kept = sorted(found, key=lambda one: (one.runs < _HABIT, -one.seconds, one.command))[:limit]
    return sorted(kept, key=lambda one: -one.seconds)


def _only_looks(command: str | None) -> bool:
    """It reads, and writes no file."""
    return bool(command) and all(
        not set(segment.writes) - {"/dev/null"}
        and "-i" not in segment.words[: 3 * (segment.words[0] == "sed")]
        and (commands.name_of(segment.words) in _LOOKING or segment.words[0] == "echo")
        for segment in commands.working_segments(command or "")
    )


def _is_same(one: str, other: str) -> bool:
    """The same commands in the same folder, whatever their output is piped through."""
    first, second = (line.partition("|")[0].replace("2>&1", "").split() for line in (one, other))
    return first == second and (one == other or pipelines(one) == pipelines(other))


def _repeats(store: Store, calls: Sequence[_Call]) -> Iterator[_Call]:
    """A check that follows a prompt, or any call that may have changed something, has something new to check."""
    for last, this in pairwise(at for at, call in enumerate(calls) if call.is_check):
        before, check, between = calls[last], calls[this], calls[last + 1 : this]
        if (
            check.counts
            and all(call.norm in _LOOKING for call in between)
            and not store.value(_PROMPT_BETWEEN, (check.session_id, before.turn_seq, check.turn_seq))
            and _is_same(check.command or "", before.command or "")
            and all(_only_looks(call.command) for call in between)
        ):
            yield check


def _waits(store: Store, session_id: str, period: Period) -> tuple[Counter[str | None], list[_Call], list[_Call]]:
    """How often each command ran, the slow runs, and the repeated checks."""
    calls = list(starmap(_Call, store.each(_CALLS, {"session": session_id, **period.parameters})))
    runs = [call for call in calls if call.counts and call.kind == "shell"]
    repeats = list(_repeats(store, calls))
    return Counter(run.norm for run in runs), [run for run in runs if run.seconds >= _SLOW_SECONDS], repeats


def time_spent(store: Store, session_ids: Sequence[str], period: Period, limit: int) -> Time:
    of_all: Counter[str | None] = Counter()
    slow, repeats = [], []
    for runs, own_slow, own_repeats in per_session(store, _waits, session_ids, period).values():
        of_all.update(runs)
        slow += own_slow
        repeats += own_repeats
    of_slow = Counter(run.norm for run in slow)
    often_slow = {norm for norm in of_slow if of_slow[norm] >= _LEAST_SLOW_SHARE * of_all[norm]} - _LOOKING
    slow = [run for run in slow if run.is_check or run.norm in often_slow]
    return Time(_ranked(slow, limit), _ranked(repeats, limit))
