"""The terminal dashboard: screens that follow the graph as ingests land."""

import os
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ContentSwitcher, Static

from axctl.base import paths
from axctl.ingest import freshness
from axctl.tui.handoffs import HandoffsPane
from axctl.tui.lessons import LessonsPane
from axctl.tui.panes import Pane, plain
from axctl.tui.sessions import SessionsPane
from axctl.tui.skills import SkillsPane
from axctl.tui.spend import CostsPane, WeekPane

_SECONDS_BETWEEN_LOOKS = 1.0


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


class Dashboard(App[None]):
    TITLE = "ax"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #tabs { height: 1; background: $panel; }
    #notice { color: $warning; display: none; }
    ContentSwitcher { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(index + 1), f"open({index})") for index in range(6)),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.panes: list[Pane] = [WeekPane(), LessonsPane(), SessionsPane(), CostsPane(), SkillsPane(), HandoffsPane()]
        self.pane = self.panes[0]
        self._tabs, self._notice = Static(id="tabs"), Static(id="notice")
        self._switcher = ContentSwitcher(*self.panes, initial=self.pane.id)
        self._stamp = _graph_stamp()

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._notice
        yield self._switcher

    def on_mount(self) -> None:
        self.action_open(0)
        self._check_freshness()
        self.set_interval(_SECONDS_BETWEEN_LOOKS, self._look)

    def _look(self) -> None:
        if not self.workers and (stamp := _graph_stamp()) != self._stamp:
            self._stamp = stamp
            self.pane.reload()
            self._check_freshness()

    @work(thread=True)
    def _check_freshness(self) -> None:
        self.call_from_thread(self._show_notice, freshness.notice())

    def _show_notice(self, notice: str | None) -> None:
        self._notice.display = bool(notice)
        self._notice.update(plain(notice or ""))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or len(self.screen_stack) == 1

    def action_open(self, index: int) -> None:
        self.pane = self.panes[index]
        self._switcher.current = self.pane.id
        tabs = (
            (f" {at} {one.TITLE} ", "bold reverse" if one is self.pane else "") for at, one in enumerate(self.panes, 1)
        )
        self._tabs.update(Text.assemble(*tabs, ("  q quit", "dim")))
        self.pane.take_focus()
        self.pane.reload()
