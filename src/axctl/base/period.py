"""A stretch of time that a question is about. Calendar periods are in local days."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.text import counted

_DAY = timedelta(days=1)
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


ALL_TIME = Period()


def last_days(days: int | None) -> Period:
    return Period(clock.days_ago(days), None, f"last {counted(days, 'day')}", days) if days else ALL_TIME


def between(first: date | None, last: date | None) -> Period:
    """Both days are inside it."""
    if first and last and first > last:
        raise RefusedError(f"The period ends on {last}, before it starts on {first}")
    label = str(first) if first == last else f"{first or 'the start'} to {last or 'now'}"
    return Period(midnight(first) if first else None, midnight(last + _DAY) if last else None, label)


def of_month(text: str) -> Period:
    try:
        first = local_day(f"{text.strip()}-01")
    except RefusedError:
        raise RefusedError(f"{text!r} is not a month such as 2026-06") from None
    following = (first + 31 * _DAY).replace(day=1)
    return Period(midnight(first), midnight(following), f"{first:%B %Y}")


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
