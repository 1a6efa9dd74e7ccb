"""Time. Every stored time is UTC text of one width, so that text order is time order."""

import os
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from axctl.base.errors import RefusedError

_STORED_WIDTH = len("2026-01-01T00:00:00.000Z")
# Times before this many seconds are taken as seconds since 1970, later ones as milliseconds.
_LAST_EPOCH_SECOND = 1e11


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse(text: str) -> datetime:
    """Read an ISO time; one with no zone is UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def normalize(value: object) -> str | None:
    """The stored form of an ISO time or an epoch time; None for anything else."""
    try:
        if isinstance(value, str):
            is_stored_form = len(value) == _STORED_WIDTH and value[10] == "T" and value[-1] == "Z"
            return value if is_stored_form and datetime.fromisoformat(value) else stamp(parse(value))
        if isinstance(value, int | float) and value > 0:
            seconds = value if value < _LAST_EPOCH_SECOND else value / 1000
            return stamp(datetime.fromtimestamp(seconds, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return None


def moment() -> datetime:
    """The current time, or the one that `AX_NOW` names."""
    if not (fixed := os.environ.get("AX_NOW")):
        return datetime.now(UTC)
    try:
        return parse(fixed)
    except ValueError:
        raise RefusedError(f"AX_NOW must be an ISO time such as 2026-01-31T12:00:00Z, not {fixed!r}") from None


def now() -> str:
    return stamp(moment())


def is_far_ahead(stored: str) -> bool:
    """Whether a time is further in the future than a wrong time zone can explain. `AX_NOW` may lie in the past."""
    return stored > _horizon(os.environ.get("AX_NOW"), int(time.time() // 3600))


@lru_cache(maxsize=1)
def _horizon(_fixed: str | None, _hour: int) -> str:
    return stamp(max(moment(), datetime.now(UTC)) + timedelta(days=2))


def days_ago(days: float) -> str:
    current = moment()
    return stamp(current - timedelta(days=min(days, current.timestamp() / 86400)))


def seconds_between(earlier: str, later: str) -> float:
    return (parse(later) - parse(earlier)).total_seconds()
