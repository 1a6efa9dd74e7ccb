"""The digest of a period, for a colleague: one HTML file that needs nothing beside it."""

import os
from dataclasses import dataclass
from importlib.resources import files

from markupsafe import Markup

from axctl.base import clock, paths
from axctl.base.errors import AxError
from axctl.base.home_paths import home_pattern
from axctl.costs.why import costs_why
from axctl.insights import overview
from axctl.insights.week.digest import digest
from axctl.store.database import Store
from axctl.store.scope import Scope
from axctl.web.spend import render_spend

_FINDINGS = 3


@dataclass(frozen=True)
class Written:
    path: str
    totals: overview.Totals


def write_report(store: Store, scope: Scope, out: str | None, limit: int) -> Written:
    path = os.path.abspath(os.path.expanduser(out)) if out else os.path.join(paths.data_directory(), "report.html")
    styles = (
        files("axctl.web").joinpath(f"static/{name}.css").read_text(encoding="utf-8") for name in ("app", "spend")
    )
    page = render_spend(
        "report",
        None,
        style=Markup("\n".join(styles)),
        written_at=clock.now(),
        week=digest(store, scope, limit=limit),
        why=costs_why(store, scope, limit=_FINDINGS),
        scope=scope,
    )
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(home_pattern([paths.home()]).sub("~", page))
    except OSError as error:
        raise AxError(f"The report cannot be written to {path}: {error.strerror}") from error
    return Written(path, overview.totals(store, scope))
