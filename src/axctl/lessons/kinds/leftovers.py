"""Something left by an earlier build breaks a check, and clearing it away gets past that."""

from collections.abc import Iterable, Sequence

from axctl.base.file_kinds import is_generated
from axctl.lessons.kinds.mistakes import Mistakes
from axctl.lessons.kinds.steps import after_step, steps_taken, usual_step
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate, History
from axctl.shell import commands


def _clears(words: list[str]) -> bool:
    removed = [word for word in words[1:] if word[:1] != "-"] if words[:1] == ["rm"] else []
    is_of_a_build = all(is_generated(f"{path}/") or "cache" in path or path.endswith("buildinfo") for path in removed)
    return is_of_a_build if removed else commands.head(words)[1:][-1:] == ["clean"] and words[0] != "git"


class Leftovers(Mistakes):
    def observe(self, history: History) -> Sequence[Sighting]:
        return steps_taken(history, _clears)

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return usual_step(seen, "leftovers", lambda hit: " ".join(hit.change.add if hit.change else ()))

    def word(self, group: Recurrence) -> Candidate:
        return after_step(group, "What an earlier build left can break {check}; {step} got past that.")


KIND = Leftovers("leftovers")
