"""A skill browser that follows the graph as ingests land."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

import apsw
from rich.columns import Columns
from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual import events, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import DataTable, Input, Static

from axctl.base import paths
from axctl.base.errors import AxError
from axctl.base.output import day, when
from axctl.base.period import last_days
from axctl.base.text import counted, one_line
from axctl.skills.taste import TasteRow, taste
from axctl.skills.text import NO_SKILLS, sparkline, tail
from axctl.skills.usage import Invocation, daily_counts, recent
from axctl.store import database

# All but the last go from high to low.
SORTS: dict[str, Callable[[TasteRow], Any]] = {
    "score": lambda row: row.score,
    "30d": lambda row: row.uses_30d,
    "7d": lambda row: row.uses_7d,
    "total": lambda row: row.total,
    "last used": lambda row: row.last_used or "",
    "name": lambda row: row.name.casefold(),
}
_NUMBERS = ("score", "7d", "30d", "total")
_WIDTHS = {"scope": 7, "score": 7, "7d": 4, "30d": 5, "total": 7, "last used": 11}
_SECONDS_BETWEEN_LOOKS = 1.0
_SIDE_BY_SIDE_FROM = 140
_RECENT = 8
_KEYS = "j/k move  / filter  s sort  r reverse  q quit"


def _graph_stamp() -> list[tuple[int, int]]:
    """Changes when the graph is written. An empty log is one that a reader made."""
    stamps = []
    for path in (paths.store_file(), f"{paths.store_file()}-wal"):
        try:
            stat = os.stat(path)
        except OSError:
            continue
        stamps += [(stat.st_mtime_ns, stat.st_size)] if stat.st_size else []
    return stamps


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


class SkillBrowser(App[None]):
    TITLE = "ax skills"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    Screen { layout: grid; grid-size: 1 2; grid-rows: 3fr 2fr; }
    Screen.wide { grid-size: 2 1; grid-rows: 1fr; grid-columns: 1fr 46; }
    DataTable { height: 100%; overflow-x: hidden; scrollbar-size-vertical: 1; }
    #pane { border-top: solid $primary; padding: 0 1; scrollbar-size-vertical: 1; }
    Screen.wide #pane { border-top: none; border-left: solid $primary; }
    #status, #filter, #filter:focus { dock: bottom; height: 1; border: none; padding: 0 1; background: $panel; }
    #filter { display: none; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "move(1)"),
        Binding("k,up", "move(-1)"),
        Binding("g", "jump(0)"),
        Binding("G", "jump(-1)"),
        # With priority the focus moves before the next key is routed, however fast it follows.
        Binding("slash", "filter", priority=True),
        Binding("enter", "close_filter", priority=True),
        Binding("escape", "clear"),
        Binding("s", "next_sort"),
        Binding("r", "reverse"),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.skills: list[TasteRow] = []
        self.shown: list[TasteRow] = []
        self.invocations: dict[str, list[Invocation]] = {}
        self.sort, self.is_reversed = next(iter(SORTS)), False
        self.notice: str | None = "Reading the graph…"
        self._stamp: list[tuple[int, int]] | None = None
        self._is_loading = False
        self.table: DataTable[Text] = DataTable(cursor_type="row")
        self.filter = Input(placeholder="Filter by name, scope or description", id="filter", select_on_focus=False)
        self.detail, self.status = Static(id="detail"), Static(id="status")

    def compose(self) -> ComposeResult:
        yield self.table
        yield VerticalScroll(self.detail, id="pane")
        yield self.status
        yield self.filter

    def on_mount(self) -> None:
        self.table.focus()
        self._look()
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look)

    def on_resize(self, event: events.Resize) -> None:
        self.screen.set_class(event.size.width >= _SIDE_BY_SIDE_FROM, "wide")
        self.call_after_refresh(self._fill)

    def _look(self) -> None:
        if not self._is_loading and (stamp := _graph_stamp()) != self._stamp:
            self._stamp, self._is_loading = stamp, True
            self._load()

    @work(thread=True)
    def _load(self) -> None:
        try:
            with database.reading() as store:
                skills, invocations = taste(store, last_days(30), limit=None).rows, recent(store, limit=None)
        except (AxError, apsw.Error) as error:
            self.call_from_thread(self._loaded, [], [], one_line(str(error), 500))
        else:
            self.call_from_thread(self._loaded, skills, invocations, None if skills else NO_SKILLS)

    def _loaded(self, skills: list[TasteRow], invocations: list[Invocation], notice: str | None) -> None:
        self.skills, self.invocations, self.notice, self._is_loading = skills, {}, notice, False
        for invocation in invocations:
            self.invocations.setdefault(invocation.skill, []).append(invocation)
        self._fill()

    @property
    def selected(self) -> TasteRow | None:
        return next(iter(self.shown[self.table.cursor_row :]), None)

    def _fill(self, *, keep_selection: bool = True) -> None:
        selected, words = self.selected, self.filter.value.casefold().split()
        is_descending = (self.sort != "name") != self.is_reversed
        matching = (r for r in self.skills if all(w in f"{r.name} {r.scope} {r.description}".casefold() for w in words))
        self.shown = sorted(matching, key=SORTS[self.sort], reverse=is_descending)
        # Each column has a cell of padding on both sides, and the scroll bar takes one more.
        room = max(12, self.table.size.width - sum(_WIDTHS.values()) - 2 * (len(_WIDTHS) + 1) - 1)
        self.table.clear(columns=True)
        for name, width in {"name": room, **_WIDTHS}.items():
            arrow = (" ↓" if is_descending else " ↑") if name == self.sort else ""
            self.table.add_column(Text(name + arrow, justify="right" if name in _NUMBERS else "left"), width=width)
        for row in self.shown:
            numbers = (f"{row.score:.1f}", *(f"{count:,}" for count in (row.uses_7d, row.uses_30d, row.total)))
            self.table.add_row(
                Text(tail(one_line(row.name, 500), room)),
                Text(row.scope),
                *(Text(number, "dim" if number in ("0", "0.0") else "", justify="right") for number in numbers),
                Text(day(row.last_used) if row.total else "never"),
            )
        names = [row.name for row in self.shown]
        if keep_selection and selected and selected.name in names:
            self.table.move_cursor(row=names.index(selected.name))
        self._describe()

    def _describe(self) -> None:
        if row := self.selected:
            self.detail.update(_detail(row, self.invocations.get(row.name, [])))
        else:
            self.detail.update(Text(self.notice or "No skill matches the filter. Esc clears it."))
        place = f"{self.table.cursor_row + 1 if row else 0}/{len(self.shown)}"
        narrowed = f" of {len(self.skills)} · /{one_line(self.filter.value, 12)}" if self.filter.value else " skills"
        self.status.update(Text.assemble((place + narrowed, "bold"), f" · by {self.sort}   ", (_KEYS, "dim")))

    def on_data_table_row_highlighted(self) -> None:
        self._describe()

    def on_input_changed(self) -> None:
        self._fill(keep_selection=not self.filter.value)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "filter" or self.focused is not self.filter

    def action_move(self, step: int) -> None:
        self.table.move_cursor(row=max(0, self.table.cursor_row + step))

    def action_jump(self, row: int) -> None:
        self.table.move_cursor(row=row % max(1, len(self.shown)))

    def action_filter(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)

    def action_close_filter(self) -> None:
        self.screen.set_focus(self.table)
        self.filter.display = False

    def action_clear(self) -> None:
        self.filter.value = ""
        self.action_close_filter()

    def action_next_sort(self) -> None:
        names = list(SORTS)
        self.sort, self.is_reversed = names[(names.index(self.sort) + 1) % len(names)], False
        self._fill(keep_selection=False)

    def action_reverse(self) -> None:
        self.is_reversed = not self.is_reversed
        self._fill(keep_selection=False)
