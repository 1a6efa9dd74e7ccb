"""A stretch of time that a question is about. Calendar periods are in local days."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.text import counted

_DAY = timedelta(days=1)
_INSTANT = timedelta(milliseconds=1)
_DAYS_BACK = {"today": 0, "yesterday": 1}
_YEARS = range(1970, 9000)


def today() -> date:
    return clock.moment().astimezone().date()


def local_day(text: str) -> date:
    """A date, `today` or `yesterday`."""
    word = text.strip().lower()
    if word in _DAYS_BACK:
        return today() - _DAYS_BACK[word] * _DAY
    try:
        day = date.fromisoformat(word)
    except ValueError:
        raise RefusedError(f"{text!r} is not a date such as 2026-01-31, today or yesterday") from None
    if day.year not in _YEARS:
        raise RefusedError(f"{text!r} is not between the years {_YEARS[0]} and {_YEARS[-1]}")
    return day


def day_of(ts: str) -> date:
    """The local day of a stored time."""
    return clock.parse(ts).astimezone().date()


def midnight(day: date) -> str:
    """The stored form of a local day's first moment."""
    return clock.stamp(datetime.combine(day, time.min).astimezone())


@dataclass(frozen=True)
class Period:
    """From `after` until just before `before`. Either may be open."""

    after: str | None = None
    before: str | None = None
    label: str = "all time"
    # Set when it is the last so many days.
    days: int | None = None

    def __bool__(self) -> bool:
        return bool(self.after or self.before)

    def holds(self, ts: str | None) -> bool:
        return not self or (ts is not None and ts >= (self.after or "") and not (self.before and ts >= self.before))

    @property
    def parameters(self) -> dict[str, str | None]:
        return {"after": self.after, "before": self.before}

    @property
    def first_day(self) -> date | None:
        return day_of(self.after) if self.after else None

    @property
    def last_day(self) -> date:
        """Today, while its end is open."""
        return day_of(clock.stamp(clock.parse(self.before) - _INSTANT)) if self.before else today()

    @property
    def month(self) -> str | None:
        """As `2026-06`, when it is exactly one month."""
        month = f"{self.last_day:%Y-%m}"
        return month if self.after and self.before and of_month(month).parameters == self.parameters else None

    @property
    def options(self) -> dict[str, str | int]:
        """The flags or URL parameters that ask for it again."""
        if self.days:
            return {"since": self.days}
        if self.month:
            return {"month": self.month}
        ends = {"from": self.first_day, "to": self.before and self.last_day}
        return {name: str(day) for name, day in ends.items() if day}


ALL_TIME = Period()


def last_days(days: int | None) -> Period:
    return Period(clock.days_ago(days), None, f"last {counted(days, 'day')}", days) if days else ALL_TIME


def between(first: date | None, last: date | None) -> Period:
    """Both days are inside it."""
    if first and last and first > last:
        raise RefusedError(f"The period ends on {last}, before it starts on {first}")
    if not (first or last):
        return ALL_TIME
    label = str(first) if first == last else f"{first or 'the start'} to {last or 'now'}"
    return Period(midnight(first) if first else None, midnight(last + _DAY) if last else None, label)


def of_month(text: str) -> Period:
    try:
        first = local_day(f"{text.strip()}-01")
    except RefusedError:
        raise RefusedError(f"{text!r} is not a month such as 2026-06") from None
    following = (first + 31 * _DAY).replace(day=1)
    return Period(midnight(first), midnight(following), f"{first:%B %Y}")


def week_ending(last: date) -> Period:
    return between(last - 6 * _DAY, last)


def preceding(period: Period) -> Period | None:
    """The month before a month, or as many days before any other period. None when nothing can come before it."""
    first = period.first_day
    if not first or not period.after:
        return None
    length = period.days * _DAY if period.days else max(period.last_day - first + _DAY, _DAY)
    if length > first - date(_YEARS[0], 1, 1):
        return None
    if period.days:
        return Period(clock.days_ago(2 * period.days), period.after, f"the {counted(period.days, 'day')} before")
    return of_month(f"{first - _DAY:%Y-%m}") if period.month else between(first - length, first - _DAY)


def following(period: Period) -> Period | None:
    """The month after a month, or as many days after any other period. None when that has not begun."""
    first = period.last_day + _DAY
    if not period.first_day or first > today():
        return None
    return of_month(f"{first:%Y-%m}") if period.month else between(first, first + (period.last_day - period.first_day))


def chosen_period(
    since: int | None = None,
    start: str | None = None,
    end: str | None = None,
    month: str | None = None,
    default_days: int | None = None,
) -> Period:
    """What `since`, `from`, `to` and `month` ask for, in every face."""
    if sum(map(bool, (since, start or end, month))) > 1:
        raise RefusedError("Give one period: --since, or --from and --to, or --month")
    if month:
        return of_month(month)
    if start or end:
        return between(local_day(start) if start else None, local_day(end) if end else None)
    return last_days(default_days if since is None else since)
