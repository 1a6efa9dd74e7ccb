"""Lessons, and the review of those that wait."""

import json
from collections.abc import Callable
from typing import ClassVar, TypeVar

import apsw
from rich.text import Text
from textual.binding import Binding, BindingType

from axctl.base.errors import AxError
from axctl.base.output import lines
from axctl.base.text import one_line, printable
from axctl.improve import decisions
from axctl.improve.decisions import Decided
from axctl.improve.verbs import Choice, edit_as_typed, offered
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
_STYLES = {"told": "green", "enforced": "green", "suggested": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class LessonsPane(ListPane[LessonView]):
    TITLE = "Lessons"
    KEYS = "a accept  r mute  e edit  c check  w write  t trial  n enforce  u undo  v review"
    COLUMNS: ClassVar[dict[str, int]] = {"lesson": 0, "status": 9, "sessions": 8, "project": 14}
    PROMPT = "Filter by text, kind, status or project"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "decide('accept')"),
        Binding("r", "decide('mute', 'restore')"),
        Binding("e", "edit_text"),
        Binding("c", "edit_check"),
        Binding("w", "decide('write', 'erase')"),
        Binding("t", "decide('trial')"),
        Binding("n", "decide('enforce', 'stop-enforcing')"),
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
        # One that retired with no decision on it leaves nothing to do.
        listed = (one for one in found if one.status != "retired" or one.last_decision)
        wanted = (one for one in listed if one.status == "suggested" or not self._is_reviewing)
        matching = (one for one in wanted if self.matches(f"{one.text} {one.kind} {one.status} {one.project}"))
        self.show(sorted(matching, key=lambda one: one.status not in _STYLES))

    def key_of(self, row: LessonView) -> str:
        return row.id

    def cells(self, row: LessonView, room: int) -> list[Text]:
        status = Text(word := "enforced" if "enforced" in row.standing else row.standing[0], _STYLES.get(word, "dim"))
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

    def _carry_out(self, action: Callable[[Store], Decided]) -> None:
        if done := self._attempt(action):
            self._last_decided = done
            self.notify(printable(" ".join([done.message, *done.notes])), markup=False, timeout=4)
            self.reload()

    def _decide(self, choice: Choice, lesson: LessonView | None = None) -> None:
        """A change to a file is shown first."""
        if not (chosen := lesson or self.selected):
            return
        if not (plan := self._attempt(lambda store: decisions.decide(store, chosen.id, choice, dry_run=True))):
            return

        def make(is_wanted: bool | None) -> None:
            if is_wanted:
                self._carry_out(lambda store: decisions.decide(store, chosen.id, choice, shown_diff=plan.diff))

        if plan.diff:
            diff = Text("\n").join(plain(line, _DIFF_STYLES.get(line[:1], "")) for line in plan.diff.split("\n"))
            self.app.push_screen(Confirm("Make this change?", diff), make)
        else:
            make(True)

    def action_decide(self, verb: str, opposite: str = "") -> None:
        """One key serves a verb and its opposite, whichever applies."""
        if lesson := self.selected:
            self._decide(Choice(opposite if opposite in offered(lesson) else verb))

    def action_undo(self) -> None:
        if lesson := self._last_decided if self._is_reviewing else self.selected:
            named = lesson.last_decision.id if lesson.last_decision else None
            self._carry_out(lambda store: decisions.undo(store, lesson.id, named))

    def _edit(self, lesson: LessonView, part: str, question: str, value: str) -> None:
        def save(typed: str | None) -> None:
            if (
                typed is not None
                and typed != value
                and (choice := self._attempt(lambda _: edit_as_typed(**{part: typed})))
            ):
                self._decide(choice, lesson)

        self.app.push_screen(Ask(question, value), save)

    def action_edit_text(self) -> None:
        if lesson := self.selected:
            self._edit(lesson, "text", "The lesson's sentence", lesson.text)

    def action_edit_check(self) -> None:
        if lesson := self.selected:
            self._edit(lesson, "check", "Its check, as JSON", json.dumps(lesson.check) if lesson.check else "")

    def action_toggle_review(self) -> None:
        self._is_reviewing, self._last_decided = not self._is_reviewing, None
        self.show_from_top()
