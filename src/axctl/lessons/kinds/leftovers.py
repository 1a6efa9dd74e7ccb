"""Something left by an earlier build breaks a check, and clearing it away gets past that."""

from axctl.base.file_kinds import is_generated
from axctl.lessons.kinds.mistakes import Steps
from axctl.lessons.mining import Sighting
from axctl.shell import commands


def _clears(words: list[str]) -> bool:
    removed = [word for word in words[1:] if word[:1] != "-"] if words[:1] == ["rm"] else []
    is_of_a_build = all(is_generated(f"{path}/") or "cache" in path or path.endswith("buildinfo") for path in removed)
    return is_of_a_build if removed else commands.head(words)[1:][-1:] == ["clean"] and words[0] != "git"


class Leftovers(Steps):
    def cause(self, hit: Sighting) -> str:
        return " ".join(hit.change.add if hit.change else ())


KIND = Leftovers("leftovers", _clears, "What an earlier build left can break {check}; {step} got past that.")
