"""The week, and costs."""

from itertools import cycle
from typing import ClassVar

from textual.binding import Binding, BindingType

from axctl.base.output import lines
from axctl.base.period import last_days, preceding
from axctl.costs import text as costs_text
from axctl.costs import why_text
from axctl.costs.summary import cost_summary
from axctl.costs.why import costs_why
from axctl.insights.week import text as week_text
from axctl.insights.week.digest import of_a_week, week
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope
from axctl.tui.panes import TextPane


class WeekPane(TextPane):
    TITLE = "Week"
    KEYS = "h/l earlier, later  j/k scroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("h,left", "step(1)"), Binding("l,right", "step(-1)")]

    def __init__(self) -> None:
        super().__init__()
        self._weeks_back = 0

    def reload(self) -> None:
        period = of_a_week(EVERYTHING).period
        for _ in range(self._weeks_back):
            period = preceding(period) or period
        self.show_status(period.label)
        self.read(lambda store: week_text.as_text(week(store, Scope(period))), self.show)

    def action_step(self, weeks: int) -> None:
        self._weeks_back = max(0, self._weeks_back + weeks)
        self.reload()


class CostsPane(TextPane):
    TITLE = "Costs"
    KEYS = "p period  b group by  j/k scroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("p", "next_period"), Binding("b", "next_grouping")]

    def __init__(self) -> None:
        super().__init__()
        self._spans, self._groupings = cycle((30, None, 7)), cycle(("repository", "model", "month", "day", "session"))
        self._days, self._by = next(self._spans), next(self._groupings)

    def reload(self) -> None:
        scope, by = Scope(last_days(self._days)), self._by

        def costs(store: Store) -> str:
            found = cost_summary(store, scope, by=by, limit=10)
            return lines(
                costs_text.summary(found), f"\n{why_text.why(costs_why(store, scope))}" if found.rows else None
            )

        self.show_status(f"{scope.period.label} · by {by}")
        self.read(costs, self.show)

    def action_next_period(self) -> None:
        self._days = next(self._spans)
        self.reload()

    def action_next_grouping(self) -> None:
        self._by = next(self._groupings)
        self.reload()
