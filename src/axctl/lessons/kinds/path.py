"""A path does not exist, and a similar one does."""

from collections.abc import Iterable, Sequence

from axctl.base.paths import ancestors
from axctl.lessons.dry_run import Matcher
from axctl.lessons.fixes import fix_classes
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.sentences import instruction
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import Narrowed, advice, typical_first
from axctl.lessons.mining import Recurrence, Sighting, in_order, recurrences


class Paths(Narrowed):
    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """Files in a folder that does not exist are that one mistake."""
        lessons = {(found.hits[0].repository_id, found.hits[0].mistake): found for found in recurrences(seen)}
        for hit in seen:
            places = [(hit.repository_id, path) for path in ancestors(hit.mistake)]
            outermost = next((lessons[place] for place in reversed(places[1:]) if place in lessons), None)
            if outermost:
                outermost.hits.append(hit)
                if inner := lessons.pop(places[0], None):
                    outermost.former_keys += (inner.key,)
        for found in lessons.values():
            found.hits = in_order(found.hits)
        return lessons.values()

    def matcher(self, found: Recurrence) -> Matcher:
        return Matcher([{"path": (found.fix_pairs or found.hits)[0].about.name}])

    def word(self, group: Recurrence) -> Advice:
        edit, pairs = group.edit or CommandChange("nearby"), typical_first(group.fix_pairs or group.hits)
        matcher, is_harmless = self.matcher(group), fix_classes.is_harmless(edit, pairs)
        text = f"{instruction(edit, pairs)}."
        return advice(group, "path", text, matcher, trigger=matcher.forms[0], is_harmless=is_harmless)


KIND = Paths("path", "path")
