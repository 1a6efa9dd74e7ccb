"""Sessions: listed or searched, and read."""

from itertools import cycle
from typing import ClassVar, NamedTuple, get_args

from rich.text import Text
from textual.binding import Binding, BindingType

from axctl.base import search
from axctl.base.output import day, dollars
from axctl.base.text import one_line
from axctl.insights.sessions import detail_text
from axctl.insights.sessions.detail import show_session
from axctl.memory.recall.search import recall
from axctl.sessions.listing import Sort, list_sessions
from axctl.store.database import Store
from axctl.tui.panes import ListPane, plain
from axctl.tui.transcript import TranscriptScreen

_MOST_SESSIONS = 200
_MOST_HITS = 50


class ListedSession(NamedTuple):
    """A session, or a place in one that a search found."""

    session_id: str
    turn_seq: int | None
    text: str
    project: str | None
    ts: str | None
    # Its cost, or the kind of hit.
    note: str


def _listed(store: Store, sort: Sort) -> list[ListedSession]:
    return [
        ListedSession(row.id, None, row.summary or row.id, row.project, row.started_at, dollars(row.cost_usd))
        for row in list_sessions(store, sort=sort, limit=_MOST_SESSIONS).sessions
    ]


def _searched(store: Store, query: str) -> list[ListedSession]:
    hits = recall(store, query, sources=("turn", "error", "command"), limit=_MOST_HITS).hits
    return [
        ListedSession(
            hit.session_id, hit.turn_seq, hit.snippet, hit.project, hit.ts, hit.role if hit.kind == "turn" else hit.kind
        )
        for hit in hits
    ]


class SessionsPane(ListPane[ListedSession]):
    TITLE = "Sessions"
    KEYS = "enter read  / search  s sort"
    COLUMNS: ClassVar[dict[str, int]] = {"session": 0, "project": 14, "day": 10, "": 9}
    PROMPT = "Search messages, errors and commands"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "next_sort")]

    def __init__(self) -> None:
        super().__init__()
        self._sorts = cycle(get_args(Sort))
        self._sort: Sort = next(self._sorts)

    @property
    def _words(self) -> list[str]:
        return search.terms(self.filter.value)

    def reload(self) -> None:
        query, sort = self.filter.value if self._words else "", self._sort
        self.when_empty = "Nothing matches. Esc clears the search." if query else "No sessions. Run `ax ingest`."
        self.read(lambda store: _searched(store, query) if query else _listed(store, sort), self.show)

    def key_of(self, row: ListedSession) -> object:
        return row.session_id, row.turn_seq

    def cells(self, row: ListedSession, room: int) -> list[Text]:
        text = Text(one_line(row.text, room))
        text.highlight_words(self._words, "reverse", case_sensitive=False)
        return [text, Text(one_line(row.project or "-", 14)), Text(day(row.ts)), Text(row.note, justify="right")]

    def describe(self, store: Store, row: ListedSession) -> Text:
        return plain(detail_text.session(show_session(store, row.session_id)))

    def summary(self) -> str:
        return "hits" if self._words else f"by {self._sort}"

    def action_next_sort(self) -> None:
        self._sort = next(self._sorts)
        self.show_from_top()

    def on_data_table_row_selected(self) -> None:
        if row := self.selected:
            self.app.push_screen(TranscriptScreen(row.session_id, row.turn_seq, self._words))
