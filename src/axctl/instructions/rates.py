"""Did a rule help? Its rate before it was written, beside its rate since it came into force."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from axctl.instructions.history import Dates

Change = Literal["fell", "rose", "unclear", "too_few"]

_FEWEST_SESSIONS = 5
_CLEAR_Z = 1.96


@dataclass(frozen=True)
class Rate:
    occasions: int
    breaches: int
    sessions: int


@dataclass(frozen=True)
class BeforeAfter:
    dates: Dates
    before: Rate
    after: Rate
    change: Change


def compared(seen: Iterable[tuple[str, str | None, bool]], dates: Dates) -> BeforeAfter:
    """Of (session, time, whether it went wrong). The days between writing and merging count for neither side."""
    timed = [(session, ts, is_breach) for session, ts, is_breach in seen if ts]
    before = _rate([one for one in timed if one[1] < (dates.written or "")])
    after = _rate([one for one in timed if one[1] >= dates.in_force])
    return BeforeAfter(dates, before, after, _change(before, after))


def _rate(seen: list[tuple[str, str, bool]]) -> Rate:
    return Rate(len(seen), sum(one[2] for one in seen), len({one[0] for one in seen}))


def _change(before: Rate, after: Rate) -> Change:
    """A test of two proportions. One session's occasions are alike, so the sample size is the number of sessions."""
    if min(before.sessions, after.sessions) < _FEWEST_SESSIONS:
        return "too_few"
    pooled = (before.breaches + after.breaches) / (before.occasions + after.occasions)
    error = math.sqrt(pooled * (1 - pooled) * (1 / before.sessions + 1 / after.sessions))
    difference = after.breaches / after.occasions - before.breaches / before.occasions
    return "unclear" if abs(difference) <= _CLEAR_Z * error else "fell" if difference < 0 else "rose"
