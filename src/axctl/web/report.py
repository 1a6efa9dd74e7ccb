"""The report: one HTML file that needs nothing beside it."""

import os
from dataclasses import dataclass
from importlib.resources import files

from markupsafe import Markup

from axctl.base import clock, paths
from axctl.base.errors import AxError
from axctl.costs import summary as costs
from axctl.insights import overview
from axctl.lessons.listing import lessons
from axctl.store.database import Store
from axctl.web.rendering import render


@dataclass(frozen=True)
class Written:
    path: str
    totals: overview.Totals


def write_report(store: Store, out: str | None, limit: int) -> Written:
    path = os.path.abspath(os.path.expanduser(out)) if out else os.path.join(paths.data_directory(), "report.html")
    totals = overview.totals(store)
    page = render(
        "report",
        None,
        style=Markup(files("axctl.web").joinpath("static/app.css").read_text(encoding="utf-8")),
        written_at=clock.now(),
        totals=totals,
        spend=costs.cost_summary(store, by="day", limit=100_000),
        lessons=lessons(store, limit=limit).lessons,
        sections=overview.report_sections(store, limit),
    )
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(page)
    except OSError as error:
        raise AxError(f"The report cannot be written to {path}: {error.strerror}") from error
    return Written(path, totals)
