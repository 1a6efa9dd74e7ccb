"""The geometry of the charts, in percent of their box. `templates/charts.html` draws it as SVG."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from axctl.base import clock
from axctl.base.period import ALL_TIME, Period, day_of, today

_MOST_BARS = 190
_MOST_LABELS = 4
# Further along the axis, a label would run off its end.
_LAST_LABEL = 0.82
_STRIP_CELLS = 200


@dataclass(frozen=True)
class Bar:
    day: date
    value: float
    x: float
    height: float
    # Set on the few bars that name the axis.
    label: str | None = None


@dataclass(frozen=True)
class Columns:
    bars: list[Bar]
    width: float
    top: float
    # day, week, or so many weeks.
    period: str


def round_top(value: float) -> float:
    """The least round number that is at or above the value, and whose half is round too."""
    if value <= 0:
        return 1
    unit: float = 10 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.2, 1.6, 2, 3, 4, 6, 8, 10) if step * unit >= value)


def _labels(days: list[date]) -> dict[date, str]:
    """Each names its day, and its year where that is not plain. Long ones need more room."""
    is_this_year = days[0].year == days[-1].year == today().year
    chosen = days[: math.ceil(len(days) * _LAST_LABEL) : math.ceil(len(days) / (_MOST_LABELS - (not is_this_year)))]
    years = [today().year if is_this_year else None, *(day.year for day in chosen)]
    return {day: f"{day:%b} {day.day}" + f", {day.year}" * (day.year != years[at]) for at, day in enumerate(chosen)}


def over_time(
    points: Iterable[tuple[str | None, float | None]], step: int = 1, within: Period = ALL_TIME
) -> Columns | None:
    """One bar per step of days, with the empty ones kept. A point has a local date or a stored time."""
    totals: dict[date, float] = defaultdict(float)
    for moment, value in points:
        if moment and moment[0].isdigit():
            day = day_of(moment) if "T" in moment else date.fromisoformat(moment)
            totals[day] += value or 0
    if not any(totals.values()):
        return None
    last = max(*totals, min(within.last_day, today())) if within else max(totals)
    first = min(*totals, within.first_day or last - timedelta(days=13 * step))
    if (span := (last - first).days + 1) > _MOST_BARS * step:
        step = 7 * math.ceil(span / 7 / _MOST_BARS)
    if step > 1:
        first -= timedelta(days=first.weekday())
    sums = [0.0] * ((last - first).days // step + 1)
    for day, total in totals.items():
        sums[(day - first).days // step] += total
    top = round_top(max(sums))
    if top % 2 and all(total.is_integer() for total in sums):
        top += 1  # The middle line of a count is a whole number.
    width = 100 / len(sums)
    days = [first + timedelta(days=at * step) for at in range(len(sums))]
    labels = _labels(days)
    bars = [Bar(day, sums[at], at * width, sums[at] / top * 100, labels.get(day)) for at, day in enumerate(days)]
    period = {1: "day", 7: "week"}.get(step, f"{step // 7} weeks")
    return Columns(bars, width, top, period)


def strip(seqs: Iterable[int], first: int, last: int) -> list[tuple[float, int]]:
    """Where turns lie along a session, with at most one mark in each small stretch."""
    marks: dict[int, int] = {}
    for seq in seqs:
        marks.setdefault((seq - first) * _STRIP_CELLS // (last - first + 1), seq)
    return [(cell * 100 / _STRIP_CELLS, seq) for cell, seq in marks.items()]


def lanes(spans: Sequence[tuple[str | None, str | None]]) -> list[tuple[float, float]]:
    """The start and the length of each span on one time axis."""
    known = [moment for span in spans for moment in span if moment]
    if not known:
        return [(0, 0) for _ in spans]
    origin = min(known)
    whole = clock.seconds_between(origin, max(known)) or 1
    ends = [[clock.seconds_between(origin, moment or origin) / whole * 99 for moment in span] for span in spans]
    return [(start, max(end - start, 0.6)) for start, end in ends]


def ring(names: Iterable[str]) -> dict[str, tuple[float, float]]:
    """Places on a unit circle, down its right side and up its left, at even heights so that no labels meet."""
    ordered = sorted(set(names))
    rows = math.ceil(len(ordered) / 2)
    places = {}
    for at, name in enumerate(ordered):
        side = 1 if at < rows else -1
        y = side * ((at % rows + 0.5) / rows * 2 - 1)
        places[name] = (round(side * math.sqrt(1 - y * y), 3), round(y, 3))
    return places


def occurrences(moments: Iterable[str | None]) -> Columns | None:
    return over_time(((moment, 1) for moment in moments), step=7)
