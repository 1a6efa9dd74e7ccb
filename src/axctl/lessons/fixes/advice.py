"""What one fix pair teaches, as a sentence."""

from axctl.base.records import Mistake
from axctl.base.text import one_line
from axctl.lessons.fixes import edits

_QUOTE = 120


def advice(mistake: Mistake) -> str | None:
    edit = edits.decode(mistake.edit or "")
    failed, fix = one_line(mistake.mistake, _QUOTE), one_line(mistake.fix or "", _QUOTE)
    if edit.type == "nearby":
        return None
    if edit.type == "before":
        return f"Run `{fix}` before `{edit.of}`."
    if edit.type == "directory":
        return f"Run `{edit.of}` from `{edit.add[0]}`."
    if edit.type == "source":
        return f"Run `source {edit.add[0]}` before `{fix}`."
    return f"Use `{fix}`, not `{failed}`."
