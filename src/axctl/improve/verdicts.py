"""Whether a problem became rarer: the test, and the suggestion that follows from it."""

from math import comb, hypot, sqrt
from typing import NamedTuple

from axctl.base import clock

CHECKPOINTS = (3, 10, 30)
BASELINE_SESSIONS = 30
BASELINE_DAYS = 90
SMALLEST_BASELINE = 5
IDLE_MINUTES = 30
# A commit counts once this long has passed without, or with, a fix.
FIX_DAYS = 14
# Two checkpoints can each call a win, so each gets half of the 5% of false wins that ax allows.
CLEAR_P = 0.025
_HITS_TO_CALL_IGNORED = 5
_Z_95 = 1.959964


def idle_since(minutes: int = IDLE_MINUTES) -> str:
    return clock.days_ago(minutes / 1440)


class Rate(NamedTuple):
    """How many of some sessions had the problem."""

    hits: int
    size: int

    @property
    def value(self) -> float | None:
        return self.hits / self.size if self.size else None

    def __str__(self) -> str:
        return f"{self.hits}/{self.size}"


class Judgment(NamedTuple):
    suggestion: str
    reason: str
    p: float | None


def fisher_p(baseline: Rate, after: Rate) -> float:
    """Fisher's exact test, one-sided in the direction observed."""
    hits, total = baseline.hits + after.hits, baseline.size + after.size
    has_risen = after.hits * baseline.size > baseline.hits * after.size
    as_extreme = range(after.hits, after.size + 1) if has_risen else range(after.hits + 1)
    return sum(comb(hits, k) * comb(total - hits, after.size - k) for k in as_extreme) / comb(total, after.size)


def relative_change(baseline: Rate, after: Rate) -> float | None:
    return after.value / baseline.value - 1 if baseline.value and after.value is not None else None


def wilson(rate: Rate) -> tuple[float, float]:
    square = _Z_95**2
    centre = (rate.hits + square / 2) / (rate.size + square)
    spread = _Z_95 * sqrt(rate.hits * (rate.size - rate.hits) / rate.size + square / 4) / (rate.size + square)
    return centre - spread, centre + spread


def difference(baseline: Rate, after: Rate) -> tuple[float, float, float]:
    """The rate after less the baseline's, and its 95% interval by Newcombe's method, which holds at 0 hits."""
    before, now = baseline.hits / baseline.size, after.hits / after.size
    (before_low, before_high), (now_low, now_high) = wilson(baseline), wilson(after)
    change = now - before
    return (
        change,
        change - hypot(now - now_low, before_high - before),
        change + hypot(now_high - now, before - before_low),
    )


def judge(baseline: Rate, after: Rate, delivered: int, *, has_trigger: bool = True) -> Judgment:
    """The suggestion at the checkpoint that covers `after.size` sessions. `delivered` of them got the change."""
    reached = f"The change reached {delivered} of {after.size} sessions"
    if not has_trigger:
        return Judgment("inconclusive", f"{reached}; with no trigger to measure, the verdict is yours.", None)
    if after.size <= CHECKPOINTS[0]:
        return Judgment("inconclusive", f"{reached} and {after.hits} had the problem; too few to judge.", None)
    if baseline.size < SMALLEST_BASELINE:
        reason = f"The baseline has {baseline.size} of the {SMALLEST_BASELINE} sessions needed to compare."
        return Judgment("inconclusive", reason, None)
    p = fisher_p(baseline, after)
    return Judgment(*_compared(baseline, after, delivered, is_clear=p <= CLEAR_P), p)


def _compared(baseline: Rate, after: Rate, delivered: int, *, is_clear: bool) -> tuple[str, str]:
    # The two rates over a common denominator, so that "by half" is exact.
    before, now = baseline.hits * after.size, after.hits * baseline.size
    counts = f"{after} sessions against {baseline}"
    if not delivered and is_clear and now < before:
        return "no_longer_needed", f"The change reached no session, and the problem fell anyway: {counts}."
    if not delivered:
        return "ignored", f"The change reached none of the {after.size} sessions."
    if is_clear and now > before:
        return "regressed", f"The problem clearly rose: {counts}."
    if is_clear and 2 * now <= before:
        return "adopted", f"The problem clearly fell, by half or more: {counts}."
    if is_clear:
        return "partial", f"The problem clearly fell, by less than half: {counts}."
    if after.size < CHECKPOINTS[-1]:
        return "inconclusive", f"No clear change yet ({counts}); the next checkpoint is at {CHECKPOINTS[-1]} sessions."
    if after.hits >= _HITS_TO_CALL_IGNORED and 10 * now >= 9 * before:
        return "ignored", f"The change was there and the problem went on: {counts}."
    if fisher_p(baseline, Rate(0, after.size)) > CLEAR_P:
        return "inconclusive", f"The problem is too rare for even its end to show: {counts}."
    return "inconclusive", f"The difference is within chance ({counts}); it would take more sessions to tell."
