"""Asking before a change, and for a line of text."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Input, Static


class Confirm(Screen[bool]):
    CSS = "#keys { dock: bottom; height: 1; padding: 0 1; background: $panel; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "dismiss(True)"), Binding("n,escape,q", "dismiss(False)")]

    def __init__(self, question: str, shown: Text) -> None:
        super().__init__()
        self._question, self._shown = question, shown

    def compose(self) -> ComposeResult:
        yield VerticalScroll(Static(self._shown))
        yield Static(Text.assemble((self._question, "bold"), ("   y yes  n no", "dim")), id="keys")


class Ask(Screen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)")]

    def __init__(self, question: str, value: str) -> None:
        super().__init__()
        self._question, self._value = question, value

    def compose(self) -> ComposeResult:
        yield Static(Text.assemble((self._question, "bold"), ("   enter saves  esc cancels", "dim")))
        yield Input(self._value, select_on_focus=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
