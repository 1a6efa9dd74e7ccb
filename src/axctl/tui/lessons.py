"""Lessons, and the review of those that wait."""

import json
import os
from collections.abc import Callable
from typing import ClassVar, TypeVar

import apsw
from rich.text import Text
from textual.binding import Binding, BindingType

from axctl.base.errors import AxError
from axctl.base.output import lines
from axctl.base.text import one_line, printable
from axctl.improve import actions, lesson_actions
from axctl.lessons import listing
from axctl.lessons import text as lessons_text
from axctl.lessons.listing import LessonView
from axctl.store import database
from axctl.store.database import Store
from axctl.tui.dialogs import Ask, Confirm
from axctl.tui.panes import ListPane, plain

T = TypeVar("T")

_MOST_LESSONS = 1000
_MOST_QUOTES = 3
_STYLES = {"told": "green", "suggested": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class LessonsPane(ListPane[LessonView]):
    TITLE = "Lessons"
    KEYS = "a accept  r reject  e edit  c check  w write  n enforce  u undo  v review"
    COLUMNS: ClassVar[dict[str, int]] = {"lesson": 0, "status": 9, "sessions": 8, "project": 14}
    PROMPT = "Filter by text, kind, status or project"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept"),
        Binding("r", "reject"),
        Binding("e", "edit_text"),
        Binding("c", "edit_check"),
        Binding("w", "write_down"),
        Binding("n", "enforce"),
        Binding("u", "undo"),
        Binding("v", "toggle_review"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._is_reviewing = False
        # In a review a decided lesson leaves the list, and undo must still find it.
        self._last_decided: LessonView | None = None

    def reload(self) -> None:
        self.read(lambda store: listing.lessons(store, limit=_MOST_LESSONS, include_retired=True).lessons, self._loaded)

    def _loaded(self, found: list[LessonView]) -> None:
        self.when_empty = (
            "No suggestion waits. v shows every lesson."
            if self._is_reviewing
            else "No lessons. `ax ingest` mines them, and `ax learn` finds what you keep saying."
        )
        wanted = (one for one in found if one.status == "suggested" or not self._is_reviewing)
        matching = (one for one in wanted if self.matches(f"{one.text} {one.kind} {one.status} {one.project}"))
        self.show(sorted(matching, key=lambda one: one.status not in _STYLES))

    def key_of(self, row: LessonView) -> str:
        return row.id

    def cells(self, row: LessonView, room: int) -> list[Text]:
        status = Text("enforced" if row.is_enforced else row.status, _STYLES.get(row.status, "dim"))
        sessions = Text(f"{row.sessions:,}", justify="right")
        return [Text(one_line(row.text, room)), status, sessions, Text(one_line(row.project or "all", 14))]

    def describe(self, store: Store, row: LessonView) -> Text:
        found = listing.lesson(store, row.id)
        quotes = dict.fromkeys(f"> {one_line(one.mistake, 200)}" for one in found.evidence if one.mistake)
        return plain(lines(lessons_text.decided(found.lesson), "", *list(quotes)[:_MOST_QUOTES]))

    def summary(self) -> str:
        return "to review" if self._is_reviewing else ""

    def _attempt(self, action: Callable[[Store], T]) -> T | None:
        """None, with the reason shown, when it is refused."""
        try:
            with database.writing() as store:
                return action(store)
        except (AxError, OSError, apsw.Error) as error:
            self.notify(printable(str(error)), severity="error", markup=False)
            return None

    def _decide(self, done: str, action: Callable[[Store, str], object], lesson: LessonView | None = None) -> None:
        if not (chosen := lesson or self.selected):
            return
        if self._attempt(lambda store: action(store, chosen.id)):
            self._last_decided = chosen
            self.notify(f"{done}: {one_line(chosen.text, 80)}", markup=False, timeout=2)
            self.reload()

    def action_accept(self) -> None:
        self._decide("Accepted", lesson_actions.accept)

    def action_reject(self) -> None:
        self._decide("Rejected", lesson_actions.mute)

    def action_enforce(self) -> None:
        on = not (self.selected and self.selected.is_enforced)
        self._decide(
            "Enforced" if on else "No longer enforced", lambda store, id: lesson_actions.enforce(store, id, on=on)
        )

    def action_undo(self) -> None:
        self._decide("Undone", actions.undo, self._last_decided if self._is_reviewing else None)

    def _edit(self, lesson: LessonView, part: str, question: str, value: str) -> None:
        def save(typed: str | None) -> None:
            if typed is not None and typed != value:
                self._decide("Saved", lambda store, id: lesson_actions.edit(store, id, **{part: typed}), lesson)

        self.app.push_screen(Ask(question, value), save)

    def action_edit_text(self) -> None:
        if lesson := self.selected:
            self._edit(lesson, "text", "The lesson's sentence", lesson.text)

    def action_edit_check(self) -> None:
        if lesson := self.selected:
            self._edit(lesson, "check", "Its check, as JSON", json.dumps(lesson.check) if lesson.check else "")

    def action_write_down(self) -> None:
        if not (lesson := self.selected):
            return
        directory = os.getcwd()

        def write(is_wanted: bool | None) -> None:
            if is_wanted:
                self._decide("Written down", lambda store, id: lesson_actions.write_down(store, id, directory), lesson)

        if found := self._attempt(
            lambda store: actions.preview(store, lesson.id, mode="scaffold", directory=directory)
        ):
            diff = Text("\n").join(
                plain(line, _DIFF_STYLES.get(line[:1], "")) for line in (found.diff or "").split("\n")
            )
            self.app.push_screen(Confirm("Make this change?", diff), write)

    def action_toggle_review(self) -> None:
        self._is_reviewing, self._last_decided = not self._is_reviewing, None
        self.show_from_top()
