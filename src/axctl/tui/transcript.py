"""One session's turns, a page at a time."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import Static

from axctl.base.output import when
from axctl.base.text import head_and_tail, one_line
from axctl.sessions.transcript import ShownCall, TranscriptTurn, transcript
from axctl.store import database
from axctl.tui.panes import plain

_LONGEST_OUTPUT = 1200
_SPEAKERS = {"human": "You", "subagent_task": "Task", "assistant": "Agent"}
_KEYS = "j/k scroll  n/p page  o outputs  esc back"


def _call(call: ShownCall, *, is_open: bool) -> Iterator[Text]:
    line = f"  {'✗' if call.has_failed else '·'} {call.name} {one_line(call.command or call.target or '', 200)}"
    yield plain(line, "red" if call.has_failed else "dim")
    if call.output and is_open:
        yield plain(call.output, "dim")
    elif call.has_failed:
        yield plain(head_and_tail(call.output, _LONGEST_OUTPUT), "dim")


def _turn(turn: TranscriptTurn, *, is_open: bool) -> Text:
    parts = []
    if turn.text and turn.kind in _SPEAKERS:
        style = "bold" if turn.kind == "assistant" else "bold cyan"
        parts += [Text.assemble("\n", (_SPEAKERS[turn.kind], style), (f"  #{turn.seq} {when(turn.ts)}", "dim"))]
        parts += [plain(turn.text)]
    elif turn.text:
        parts.append(plain(turn.text if is_open else one_line(turn.text, 160), "dim italic"))
    parts += (line for call in turn.calls for line in _call(call, is_open=is_open))
    return Text("\n").join(parts)


class TranscriptScreen(Screen[None]):
    CSS = """
    VerticalScroll { padding: 0 1; scrollbar-size-vertical: 1; }
    #place { dock: bottom; height: 1; padding: 0 1; background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "app.pop_screen"),
        Binding("j", "scroll_by(1)"),
        Binding("k", "scroll_by(-1)"),
        Binding("n", "turn_page(1)"),
        Binding("p", "turn_page(-1)"),
        Binding("o", "toggle_outputs"),
    ]

    def __init__(self, session_id: str, turn_seq: int | None, words: list[str]) -> None:
        super().__init__()
        self._session_id, self._wanted, self._words = session_id, turn_seq, words
        self._page, self._shows_outputs = 1, False
        self._turns, self._place = VerticalScroll(), Static(id="place")

    def compose(self) -> ComposeResult:
        yield self._turns
        yield self._place

    async def on_mount(self) -> None:
        await self._show(self._wanted)

    async def _show(self, turn_seq: int | None = None) -> None:
        with database.reading() as store:
            found = transcript(store, self._session_id, page=self._page, turn=turn_seq)
        self._page, shown = found.page, {}
        for turn in found.turns:
            text = _turn(turn, is_open=self._shows_outputs or turn.seq == self._wanted)
            text.highlight_words(self._words, "reverse", case_sensitive=False)
            shown[turn.seq] = Static(text)
        await self._turns.remove_children()
        await self._turns.mount_all(shown.values())
        self._place.update(Text.assemble((f"page {found.page}/{found.pages}   ", "bold"), (_KEYS, "dim")))
        if target := shown.get(turn_seq or 0) or next(iter(shown.values()), None):
            self.call_after_refresh(self._turns.scroll_to_widget, target, top=True, animate=False)

    def action_scroll_by(self, lines: int) -> None:
        self._turns.scroll_relative(y=lines, animate=False)

    async def action_turn_page(self, step: int) -> None:
        self._page = max(1, self._page + step)
        await self._show()

    async def action_toggle_outputs(self) -> None:
        self._shows_outputs = not self._shows_outputs
        await self._show()
