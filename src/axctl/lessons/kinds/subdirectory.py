"""The shell stayed in a subdirectory, so a path from the root fails."""

from collections import Counter

from axctl.lessons.fixes.gate import is_plain_path
from axctl.lessons.fixes.sentences import code
from axctl.lessons.kinds.mistakes import Habits, habit
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate


class Subdirectory(Habits):
    def cause(self, hit: Sighting) -> str:
        return "stayed:"

    def word(self, group: Recurrence) -> Candidate:
        [(folder, _)] = Counter(hit.about.name for hit in group.hits).most_common(1)
        text = (
            f"The shell keeps its directory between commands: after a `cd` into a folder such as {code(folder)}, paths "
            "from the repository root fail. Use absolute paths, or keep the `cd` in a subshell."
        )
        return habit(group, text, is_harmless=is_plain_path(folder))


KIND = Subdirectory("subdirectory", "stayed")
