"""Skills, by how they earn their keep."""

from collections.abc import Callable
from typing import Any, ClassVar

from rich.columns import Columns
from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType

from axctl.base.output import day, when
from axctl.base.period import last_days
from axctl.base.text import counted, one_line
from axctl.skills.taste import TasteRow, taste
from axctl.skills.text import NO_SKILLS, sparkline, tail
from axctl.skills.usage import Invocation, daily_counts, recent
from axctl.store.database import Store
from axctl.tui.panes import ListPane

# All but the last go from high to low.
SORTS: dict[str, Callable[[TasteRow], Any]] = {
    "score": lambda row: row.score,
    "30d": lambda row: row.uses_30d,
    "7d": lambda row: row.uses_7d,
    "total": lambda row: row.total,
    "last used": lambda row: row.last_used or "",
    "name": lambda row: row.name.casefold(),
}
_RECENT = 8


def _detail(row: TasteRow, invocations: list[Invocation]) -> Group:
    """Everything is a `Text`, so that nothing in a skill is read as markup."""
    state = f"  {row.scope} · {row.status}" if row.status else "  not installed"
    figures = f"{row.uses_30d} used, {row.corrections} corrected, {counted(row.commits, 'commit')}"
    latest = Table.grid(padding=(0, 2))
    for found in invocations[:_RECENT]:
        project = Text(one_line(found.project or "-", 24))
        latest.add_row(Text(when(found.ts)), project, Text(one_line(found.session, 60), "dim"))
    return Group(
        Text.assemble((one_line(row.name, 200), "bold"), (state, "dim")),
        Text(one_line(row.description, 300)) if row.description else Text("No description", "dim"),
        Text(),
        Columns([Text.assemble(("30 days  ", "bold"), (sparkline(daily_counts(invocations)), "green")), Text(figures)]),
        Text("\nRecent invocations", "bold") if invocations else Text("\nNever invoked", "dim"),
        latest,
    )


class SkillsPane(ListPane[TasteRow]):
    TITLE = "Skills"
    KEYS = "j/k move  / filter  s sort  r reverse"
    COLUMNS: ClassVar[dict[str, int]] = {
        "name": 0,
        "scope": 7,
        "score": 6,
        "7d": 4,
        "30d": 5,
        "total": 6,
        "last used": 10,
    }
    PROMPT = "Filter by name, scope or description"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "next_sort"), Binding("r", "reverse")]

    def __init__(self) -> None:
        super().__init__()
        self.sort, self._is_reversed = next(iter(SORTS)), False
        self._invocations: list[Invocation] = []

    def reload(self) -> None:
        self.read(lambda store: (taste(store, last_days(30), limit=None).rows, recent(store, limit=None)), self._loaded)

    def _loaded(self, found: tuple[list[TasteRow], list[Invocation]]) -> None:
        skills, self._invocations = found
        self.when_empty = "No skill matches the filter. Esc clears it." if skills else NO_SKILLS
        matching = (row for row in skills if self.matches(f"{row.name} {row.scope} {row.description}"))
        self.show(sorted(matching, key=SORTS[self.sort], reverse=(self.sort != "name") != self._is_reversed))

    def key_of(self, row: TasteRow) -> str:
        return row.name

    def cells(self, row: TasteRow, room: int) -> list[Text]:
        numbers = (f"{row.score:.1f}", *(f"{count:,}" for count in (row.uses_7d, row.uses_30d, row.total)))
        return [
            Text(tail(one_line(row.name, 500), room)),
            Text(row.scope),
            *(Text(number, "dim" if number in ("0", "0.0") else "", justify="right") for number in numbers),
            Text(day(row.last_used) if row.total else "never"),
        ]

    def describe(self, store: Store, row: TasteRow) -> Group:
        return _detail(row, [one for one in self._invocations if one.skill == row.name])

    def summary(self) -> str:
        return f"by {self.sort}"

    def action_next_sort(self) -> None:
        names = list(SORTS)
        self.sort, self._is_reversed = names[(names.index(self.sort) + 1) % len(names)], False
        self.show_from_top()

    def action_reverse(self) -> None:
        self._is_reversed = not self._is_reversed
        self.show_from_top()
