"""The work in progress, each thread with its handoff."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from axctl.base import clipboard
from axctl.base.errors import AxError
from axctl.base.output import day
from axctl.base.text import one_line
from axctl.memory.handoff.listing import ThreadRow, handoff_of, in_progress
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING
from axctl.tui.panes import ListPane, plain

_MOST_THREADS = 100


def _handoff(store: Store, row: ThreadRow) -> str:
    return handoff_of(store, row.repository_id, row.branch, row.sessions[-1]).text


class HandoffsPane(ListPane[ThreadRow]):
    TITLE = "Handoffs"
    KEYS = "c copy  space/b scroll  / filter"
    COLUMNS: ClassVar[dict[str, int]] = {"work": 0, "branch": 22, "project": 12, "day": 10}
    PROMPT = "Filter by title, branch or project"
    DEFAULT_CSS = "HandoffsPane { grid-rows: 1fr 3fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy"),
        Binding("space", "page(1)"),
        Binding("b", "page(-1)"),
    ]

    def reload(self) -> None:
        self.read(lambda store: in_progress(store, EVERYTHING, _MOST_THREADS).threads, self._show_matching)

    def _show_matching(self, rows: list[ThreadRow]) -> None:
        self.when_empty = "Nothing matches." if rows else "No work in progress in the last 14 days."
        self.show([row for row in rows if self.matches(f"{row.title} {row.branch} {row.project}")])

    def key_of(self, row: ThreadRow) -> object:
        return row.repository_id, row.branch

    def cells(self, row: ThreadRow, room: int) -> list[Text]:
        texts = (one_line(row.title, room), one_line(row.branch or "", 22), one_line(row.project or "", 12))
        return [*map(plain, texts), plain(day(row.active_at))]

    def describe(self, store: Store, row: ThreadRow) -> Text:
        return plain(_handoff(store, row))

    def summary(self) -> str:
        return "threads"

    def action_page(self, pages: int) -> None:
        scroll = self.query_one(VerticalScroll)
        scroll.scroll_relative(y=pages * (scroll.size.height - 1), animate=False)

    def action_copy(self) -> None:
        if row := self.selected:
            self.read(lambda store: _handoff(store, row), self._copy, "copy")

    def _copy(self, text: str) -> None:
        try:
            clipboard.copy(text)
            self.show_status("Copied the handoff")
        except AxError:
            # Over SSH only the terminal can, and it does not say whether it did.
            self.app.copy_to_clipboard(text)
            self.show_status("Sent the handoff to the terminal's clipboard")
