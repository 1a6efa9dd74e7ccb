"""The items for one directory: the briefing, with the retros that hooks have posted since it was written."""

from axctl.base import branches
from axctl.briefing import files as briefing
from axctl.briefing import journal, notes
from axctl.briefing.items import Item, LessonItem, Note, Untold, VerdictsDue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any


class Served:
    def __init__(self, directory: str, harness: str | None = None) -> None:
        self._directory = directory
        self._places = briefing.all_places()
        self._place = briefing.place_of(directory, self._places)
        self._briefings = [briefing.read(briefing.scope_name(self._place)), briefing.read(briefing.EVERYWHERE)]
        # Of both arms: a hook asks `may_tell` again once it knows the session's.
        lessons = (LessonItem(**fields) for fields in self._listed("lessons"))
        self.lessons = [lesson for lesson in lessons if lesson.may_tell(harness, [lesson.trial or ""])]

    def _listed(self, name: str) -> "list[dict[str, Any]]":
        items = (item for content in self._briefings for item in content.get(name, ()))
        return [item for item in items if self._place not in item.get("except", ())]

    def notes(self) -> list[Note]:
        found = [Note(**fields) for fields in self._listed("notes")]
        for retro in journal.inbox().values():
            if retro.get("cwd") and briefing.place_of(retro["cwd"], self._places) == self._place:
                if retro["source"] != "heuristic" and retro["deliverable"]:
                    found = [note for note in found if note.session_id != retro["session_id"]]
                found += notes.note_items(retro)
        here = branches.current(self._directory) if found else None
        return [note for note in found if note.branch is None or branches.is_same(note.branch, here)]

    def start_items(
        self, oldest: str, *, given_trials: "Collection[str]" = (), parent_id: str | None = None, instructions: str = ""
    ) -> list[Item]:
        """What a starting session is told, apart from what the `instructions` that it has loaded already say."""
        lessons = self.unstated(instructions, given_trials)
        unsaid: list[LessonItem | Untold] = [*(lesson for lesson in self.lessons if lesson.trial), *self._untold()]
        told = [note for note in self.notes() if not any(notes.says_the_same(note, lesson) for lesson in unsaid)]
        return notes.start_items(lessons, notes.that_add_to(told, self.lessons), oldest, parent_id)

    def unstated(self, instructions: str, given_trials: "Collection[str]") -> list[LessonItem]:
        loaded = notes.folded(instructions)
        return [one for one in self.lessons if one.may_tell(None, given_trials) and not notes.is_stated(loaded, one)]

    def _untold(self) -> list[Untold]:
        return [Untold(**fields) for fields in self._listed("untold")]

    def suggestions(self) -> list[Untold]:
        return [item for item in self._untold() if item.status == "suggested"]

    def verdict_items(self) -> list[VerdictsDue]:
        return [VerdictsDue(**fields) for fields in self._listed("verdicts")]
