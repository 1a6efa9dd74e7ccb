"""What one fix pair teaches, for the retro of its own session."""

from typing import NamedTuple

from msgspec.structs import replace

from axctl.base.records import Mistake
from axctl.lessons.fixes import edits
from axctl.lessons.fixes.gate import is_harmless
from axctl.lessons.fixes.sentences import instruction
from axctl.lessons.fixes.subjects import OF_A_COMMAND, subject_of

# Any other failure is a sign of a cause, which takes several sessions to tell.
_TAUGHT_BY_ONE_PAIR = (*OF_A_COMMAND, "word", "path", "sandbox")


class Advice(NamedTuple):
    sentence: str
    is_harmless: bool


def advice(mistake: Mistake, directory: str | None) -> Advice | None:
    """Paths are given from `directory`, which is the session's."""
    if not mistake.edit or subject_of(mistake.subject).noun not in _TAUGHT_BY_ONE_PAIR:
        return None
    edit, about = edits.decode(mistake.edit), subject_of(mistake.subject)
    if edit.type == "nearby":
        return None
    # One failure says nothing of a wrapper's other uses.
    only_with = (
        (mistake.fix or "").split()[:1] if edit.type == "wrapper" and edit.drop and about.noun != "program" else []
    )
    shown = mistake
    if edit.type == "path" and directory:
        wrong, right = ((path or "").removeprefix(f"{directory}/") for path in (mistake.mistake, mistake.fix))
        shown = replace(mistake, mistake=wrong, fix=right)
    return Advice(f"{instruction(edit, [shown], only_with)}.", is_harmless(edit, [mistake]))
