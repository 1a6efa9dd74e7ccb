"""The one gate for mined advice: whether the whole record bears it out, so that agents are told it unasked.

A kind only describes its advice. A candidate that is no `Advice` gives nothing to test, and always waits for the user.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from axctl.base.text import counted
from axctl.lessons.dry_run import Matcher, can_find_calls, matching_calls, working_calls
from axctl.lessons.fixes.sentences import says_nothing
from axctl.lessons.model import Candidate, home_of
from axctl.shell.error_forms import complaint
from axctl.shell.plain_values import HIDDEN
from axctl.store.database import Store

_SESSIONS = 3
_RECENT_SESSIONS, _OF_THE_LAST = 2, 20
# A slip of fewer sessions than the first, and none lately, is worth a line in every session only at the second's rate.
_SESSIONS_ALWAYS_ENOUGH, _ONE_SESSION_IN = 10, 25
_SESSIONS_WITH_THE_FIX = 2
_ONE_IN = 10
# From this many sessions on, calls that worked before the first failure may be from before its cause.
_SESSIONS_FOR_A_CHANGE = 5
_WORTH_COUNTING = 500
_STARTS = """
    SELECT started_at FROM session WHERE is_top_level AND started_at NOT NULL AND (?1 IS NULL OR repository_id = ?1)
    ORDER BY 1"""


class Advice(Candidate, kw_only=True):
    """`is_harmless` says whether its fix is of a harmless class."""

    matcher: Matcher
    # It says what has happened at times and gives no order, so a call that worked does not contradict it.
    only_reports: bool = False
    # When the text gives an example: its form, and that of each piece of evidence.
    example: str | None = None
    forms: Sequence[str] = ()


class _Case(NamedTuple):
    advice: Advice
    sessions: int
    # Those among the last sessions of its repository.
    recent_sessions: int
    all_sessions: int
    # How many calls of the matched form worked. This takes a dry run.
    worked: Callable[[], int]


class Gate:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._starts = cache(lambda repository_id: store.column(_STARTS, (repository_id,)))
        self._worked: dict[object, list[str]] = {}
        self._has_changed: dict[object, bool] = {}

    def judged(self, found: Candidate, now: str | None = None) -> Candidate:
        """With the reason, when it has to wait for the user. Only the record before `now` counts."""
        if not isinstance(found, Advice):
            return replace(found, is_harmless=False)
        case = _Case(found, *self._sessions(found, now), lambda: self._working_calls(found, now))
        reason = next(filter(None, (test(case) for test in _TESTS)), None)
        return replace(found, is_harmless=not reason, held_back=reason)

    def _sessions(self, advice: Advice, now: str | None) -> tuple[int, int, int]:
        starts = self._starts(home_of(advice))
        earlier = bisect_left(starts, now) if now else len(starts)
        since = starts[earlier - _OF_THE_LAST] if earlier > _OF_THE_LAST else ""
        if team := advice.totals:
            return team.sessions, team.sessions if (team.first_seen or "") >= since else 1, 0
        roots = {one.root_id for one in advice.evidence}
        return len(roots), len({one.root_id for one in advice.evidence if one.ts >= since}), earlier

    def _working_calls(self, advice: Advice, now: str | None) -> int:
        # A backtest asks about the same advice at many times.
        key = (advice.key, home_of(advice), repr(advice.matcher._replace(accepts=None)))
        is_widespread = len({one.root_id for one in advice.evidence}) >= _SESSIONS_FOR_A_CHANGE
        if is_widespread and key not in self._has_changed:
            self._has_changed[key] = _shows_a_change(self._store, advice)
        since = min(one.ts for one in advice.evidence) if is_widespread and self._has_changed[key] else ""
        if not now:
            calls = working_calls(self._store, advice.matcher, home_of(advice), since)
            return sum(1 for _ in islice(calls, _enough(advice)))
        if key not in self._worked:
            self._worked[key] = sorted(one.ts for one in working_calls(self._store, advice.matcher, home_of(advice)))
        return max(bisect_left(self._worked[key], now) - bisect_left(self._worked[key], since), 0)


def _shows_a_change(store: Store, advice: Advice) -> bool:
    """Whether what used to work now fails. If only other arguments or folders worked, they may work still."""
    named = {word for form in advice.matcher.forms for word in form.get("words", ())}
    if advice.kind != "command" or ((said := complaint(advice.error or "")) and said[1] in named):
        return True
    first, failed, worked = min(one.ts for one in advice.evidence), set(), set()
    for call in matching_calls(store, advice.matcher, home_of(advice)):
        place = (call.command, (call.cwd or "").removeprefix(call.root or ""))
        if not call.has_succeeded:
            failed.add(place)
        elif call.ts < first:
            worked.add(place)
    return not worked.isdisjoint(failed)


def _enough(advice: Advice) -> int:
    """More working calls than this would change nothing."""
    return max(_ONE_IN * len(advice.evidence), _WORTH_COUNTING)


def are_few(worked: int, failed: int) -> bool:
    """Whether the calls that worked are few enough for an order to stand."""
    return worked * _ONE_IN <= worked + failed


def _is_of_an_unknown_class(case: _Case) -> str | None:
    return None if case.advice.is_harmless else "it is not of a kind known to be harmless"


def _is_masked(case: _Case) -> str | None:
    is_masked = any(HIDDEN in code for code in case.advice.text.split("`")[1::2])
    return "a value in it had to be masked" if is_masked or says_nothing(case.advice.text) else None


def _is_rare(case: _Case) -> str | None:
    enough = min(max(_SESSIONS, case.all_sessions / _ONE_SESSION_IN), _SESSIONS_ALWAYS_ENOUGH)
    if case.sessions >= enough or case.recent_sessions >= _RECENT_SESSIONS:
        return None
    return f"it came up in only {counted(case.sessions, 'session')}, and not twice in the last {_OF_THE_LAST}"


def _has_an_unproven_fix(case: _Case) -> str | None:
    fixed = (case.advice.totals or case.advice).fix_pairs
    is_unproven = case.advice.fix and fixed < _SESSIONS_WITH_THE_FIX
    return f"its fix worked in only {counted(fixed, 'session')}" if is_unproven else None


def _has_an_unusual_example(case: _Case) -> str | None:
    counts, example = Counter(case.advice.forms), case.advice.example
    is_unusual = example is not None and counts[example] < max(counts.values(), default=1)
    return "its example is not the commonest form of the mistake" if is_unusual else None


def _is_contradicted(case: _Case) -> str | None:
    """An order must be needed nine times in ten. A report must apply at least once in ten."""
    matcher, failed = case.advice.matcher, len(case.advice.evidence)
    if not can_find_calls(matcher):
        return "nothing tells which calls it would change"
    worked = case.worked()
    if failed * _ONE_IN >= worked + failed if case.advice.only_reports else are_few(worked, failed):
        return None
    is_cut_short = worked >= _enough(case.advice)
    return f"{'at least ' * is_cut_short}{counted(worked, 'such call')} worked, and {failed} failed this way"


# The dry run comes last, since only it reads the store.
_TESTS = (
    _is_of_an_unknown_class,
    _is_masked,
    _is_rare,
    _has_an_unproven_fix,
    _has_an_unusual_example,
    _is_contradicted,
)
