"""The filters that pages share: what they offer, and how links keep them."""

from datetime import date, timedelta
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from axctl.base.period import today
from axctl.sessions.listing import months_with_sessions
from axctl.store import database

if TYPE_CHECKING:
    from starlette.requests import Request

_PERIOD = ("since", "month", "from", "to")
_DAYS_OFFERED = (7, 30, 90)


def _given(request: "Request", names: tuple[str, ...]) -> dict[str, str]:
    return {name: request.query_params[name] for name in names if request.query_params.get(name)}


def chosen_period(request: "Request") -> str:
    return urlencode(_given(request, _PERIOD))


def period_choices(request: "Request") -> dict[str, str]:
    """Each choice as its query, with its name. The one in force is always among them."""
    with database.reading() as store:
        months = {*months_with_sessions(store), *_given(request, ("month",)).values()}
    choices = {"from=today&to=today": "Today", "from=yesterday&to=yesterday": "Yesterday"}
    # Whole days that end with today, as the week's are.
    choices |= {f"from={today() - timedelta(days - 1)}&to={today()}": f"Last {days} days" for days in _DAYS_OFFERED}
    choices |= {f"month={month}": _month_name(month) for month in sorted(months, reverse=True)}
    if (chosen := chosen_period(request)) and chosen not in choices:
        given = _given(request, _PERIOD)
        span = f"{given.get('from', 'The start')} to {given.get('to', 'now')}"
        choices[chosen] = f"Last {given['since']} times 24 hours" if "since" in given else span
    return choices


def _month_name(month: str) -> str:
    return f"{date.fromisoformat(f'{month.strip()}-01'):%B %Y}"


def _project(request: "Request") -> dict[str, str]:
    chosen = request.path_params.get("project_id") or request.query_params.get("repository")
    return {"repository": chosen} if chosen else {}


def kept(request: "Request") -> dict[str, str]:
    """The project, harness and period of this page."""
    return _given(request, ("source", *_PERIOD)) | _project(request)


def in_scope(request: "Request", path: str) -> str:
    """A link that keeps the project, harness and period."""
    return f"{path}?{urlencode(chosen)}" if (chosen := kept(request)) else path


def in_project(request: "Request", path: str) -> str:
    """A link that stays in the project which the reader has chosen."""
    return f"{path}?{urlencode(project)}" if (project := _project(request)) else path
