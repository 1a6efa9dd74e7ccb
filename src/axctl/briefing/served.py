"""The items for one directory: the briefing, with the retros that hooks have posted since it was written."""

from axctl.briefing import files as briefing
from axctl.briefing import journal, notes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from axctl.briefing.notes import Item


class Served:
    def __init__(self, directory: str, harness: str | None = None) -> None:
        self._places = briefing.all_places()
        self._place = briefing.place_of(directory, self._places)
        self._briefings = [briefing.read(briefing.scope_name(self._place)), briefing.read(briefing.EVERYWHERE)]
        # Of both arms: a hook asks `notes.may_tell` again once it knows the session's.
        self.lessons = [item for item in self._listed("lessons") if notes.may_tell(item, harness, [item["trial"]])]

    def _listed(self, name: str) -> "list[Item]":
        items = (item for content in self._briefings for item in content.get(name, ()))
        return [item for item in items if self._place not in item.get("except", ())]

    def notes(self) -> "list[Item]":
        found = self._listed("notes")
        for retro in journal.inbox().values():
            if retro.get("cwd") and briefing.place_of(retro["cwd"], self._places) == self._place:
                if retro["source"] != "heuristic" and retro["deliverable"]:
                    found = [note for note in found if note["session_id"] != retro["session_id"]]
                found += notes.note_items(retro)
        return found

    def start_items(
        self, oldest: str, *, given_trials: "Collection[str]" = (), parent_id: str | None = None, instructions: str = ""
    ) -> "list[Item]":
        """What a starting session is told, apart from what the `instructions` that it has loaded already say."""
        loaded = notes.folded(instructions)
        lessons = [
            lesson
            for lesson in self.lessons
            if notes.may_tell(lesson, None, given_trials) and not notes.is_stated(loaded, lesson)
        ]
        unsaid = [*(lesson for lesson in self.lessons if lesson["trial"]), *self._listed("untold")]
        told = [note for note in self.notes() if not any(notes.says_the_same(note, lesson) for lesson in unsaid)]
        return notes.start_items(lessons, notes.that_add_to(told, self.lessons), oldest, parent_id)

    def suggestions(self) -> "list[Item]":
        return [item for item in self._listed("untold") if item["status"] == "suggested"]

    def verdict_items(self) -> "list[Item]":
        return self._listed("verdicts")
