"""What the screens share: loading in the background, a page of text, and a list above its detail."""

from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar

import apsw
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.widgets import DataTable, Input, Static

from axctl.base.errors import AxError
from axctl.base.text import one_line, printable
from axctl.store import database
from axctl.store.database import Store

T = TypeVar("T")
Row = TypeVar("Row")

_NARROWEST_COLUMN = 12


def plain(text: str, style: str = "") -> Text:
    """Other people's text, with no markup or escape read in it."""
    return Text(printable(text), style)


class Pane(Container):
    """One screen of the dashboard. It reads the graph again whenever that has changed and it is in view."""

    TITLE: ClassVar[str]
    KEYS: ClassVar[str] = ""
    DEFAULT_CSS = "Pane .status { dock: bottom; height: 1; padding: 0 1; background: $panel; }"

    def __init__(self) -> None:
        super().__init__(id=self.TITLE.lower())
        self.status = Static(classes="status")
        self._latest: dict[str, object] = {}

    def reload(self) -> None:
        raise NotImplementedError

    def take_focus(self) -> None:
        raise NotImplementedError

    def show_status(self, text: str) -> None:
        self.status.update(Text.assemble(plain(text, "bold"), "   ", (self.KEYS, "dim")))

    def read(self, query: Callable[[Store], T], then: Callable[[T], None], purpose: str = "") -> None:
        """Of several readings for one purpose, only the last that was asked for is shown."""
        self._latest[purpose] = query

        def deliver(result: T) -> None:
            if self._latest[purpose] is query:
                then(result)

        def work() -> None:
            try:
                with database.reading() as store:
                    result = query(store)
            except (AxError, apsw.Error) as error:
                self.app.call_from_thread(self.show_status, one_line(str(error), 200))
            else:
                self.app.call_from_thread(deliver, result)

        self.run_worker(work, thread=True)


class TextPane(Pane):
    """What a command prints."""

    DEFAULT_CSS = "TextPane VerticalScroll { scrollbar-size-vertical: 0; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_by(1)"), Binding("k", "scroll_by(-1)")]

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._body = Static("Reading the graph…")
        self._scroll = VerticalScroll(self._body)

    def compose(self) -> ComposeResult:
        yield self._scroll
        yield self.status

    def take_focus(self) -> None:
        self._scroll.focus()

    def show(self, text: str) -> None:
        self.text = text
        self._body.update(plain(text))

    def action_scroll_by(self, lines: int) -> None:
        self._scroll.scroll_relative(y=lines, animate=False)


class ListPane(Pane, Generic[Row]):
    """Rows to move through, the selected one in full, and a line to type a filter in."""

    # Each column's width. The first takes the room that is left.
    COLUMNS: ClassVar[dict[str, int]]
    PROMPT: ClassVar[str]
    DEFAULT_CSS = """
    ListPane { layout: grid; grid-size: 1 2; grid-rows: 1fr 1fr; }
    ListPane DataTable { height: 100%; overflow-x: hidden; scrollbar-size-vertical: 1; }
    ListPane VerticalScroll { border-top: solid $primary; scrollbar-size-vertical: 0; }
    ListPane Input, ListPane Input:focus { dock: bottom; height: 1; border: none; padding: 0 1; background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
        Binding("g", "jump(0)"),
        Binding("G", "jump(-1)"),
        # With priority the focus moves before the next key is routed, however fast it follows.
        Binding("slash", "filter", priority=True),
        Binding("escape", "clear"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.when_empty = "Reading the graph…"
        self.table: DataTable[Text] = DataTable(cursor_type="row")
        self.filter = Input(placeholder=self.PROMPT, select_on_focus=False)
        self.filter.display = False
        self.detail = Static()

    def key_of(self, row: Row) -> object:
        raise NotImplementedError

    def cells(self, row: Row, room: int) -> list[Text]:
        raise NotImplementedError

    def describe(self, store: Store, row: Row) -> RenderableType:
        raise NotImplementedError

    def summary(self) -> str:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.table
        yield VerticalScroll(self.detail)
        yield self.status
        yield self.filter

    def take_focus(self) -> None:
        self.table.focus()

    @property
    def selected(self) -> Row | None:
        return next(iter(self.rows[self.table.cursor_row :]), None)

    def matches(self, text: str) -> bool:
        return all(word in text.casefold() for word in self.filter.value.casefold().split())

    def show(self, rows: list[Row]) -> None:
        """The selection stays on its row, or else in its place."""
        selected, place = self.selected, self.table.cursor_row
        self.rows = rows
        first, *others = self.COLUMNS
        # Each column has a cell of padding on both sides, and the scroll bar takes one more.
        room = self.app.size.width - sum(self.COLUMNS.values()) - 2 * len(self.COLUMNS) - 1
        widths = {first: max(_NARROWEST_COLUMN, room)} | {name: self.COLUMNS[name] for name in others}
        self.table.clear(columns=True)
        for name, width in widths.items():
            self.table.add_column(name, width=width)
        self.table.add_rows(self.cells(row, widths[first]) for row in rows)
        keys = list(map(self.key_of, rows))
        wanted = None if selected is None else self.key_of(selected)
        self.table.move_cursor(row=keys.index(wanted) if wanted in keys else min(place, len(rows) - 1))
        self._describe_selected()

    def show_from_top(self) -> None:
        self.rows = []
        self.table.move_cursor(row=0)
        self.reload()

    def _describe_selected(self) -> None:
        row = self.selected
        self.read(
            lambda store: plain(self.when_empty) if row is None else self.describe(store, row),
            self.detail.update,
            "detail",
        )
        narrowed = f" · /{one_line(self.filter.value, 16)}" if self.filter.value else ""
        self.show_status(
            f"{0 if row is None else self.table.cursor_row + 1}/{len(self.rows)} {self.summary()}{narrowed}"
        )

    def on_resize(self) -> None:
        self.show(self.rows)

    def on_data_table_row_highlighted(self) -> None:
        self._describe_selected()

    def on_input_changed(self) -> None:
        self.show_from_top()

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self.table)
        self.filter.display = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "filter" or not self.filter.display

    def action_move(self, step: int) -> None:
        self.table.move_cursor(row=max(0, self.table.cursor_row + step))

    def action_jump(self, row: int) -> None:
        self.table.move_cursor(row=row % max(1, len(self.rows)))

    def action_filter(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)

    def action_clear(self) -> None:
        self.filter.value = ""
        self.on_input_submitted()
