"""A path does not exist, and a similar one does."""

from collections.abc import Iterable, Sequence

from axctl.base.paths import ancestors
from axctl.lessons.kinds.mistakes import Mistakes
from axctl.lessons.mining import Recurrence, Sighting, in_order, recurrences


class Paths(Mistakes):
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


KIND = Paths("path", "path")
