"""One of the user's hooks keeps denying a call."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from axctl.lessons.counter_evidence import doubt, note_working_calls, weighed
from axctl.lessons.fixes import gate
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.kinds.mistakes import SESSIONS_FOR_A_HABIT, Habits, habit
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate, History
from axctl.lessons.wording import failing_form, typical_first


class Denial(Habits):
    def observe(self, history: History) -> Sequence[Sighting]:
        seen = super().observe(history)
        for found in self.recurring(seen):
            note_working_calls(history.store, found, _form(found))
        return seen

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        parts = (part for found in self.recurring(seen) for part in weighed(found))
        return [part for part in parts if part.sessions >= SESSIONS_FOR_A_HABIT]

    def word(self, group: Recurrence) -> Candidate:
        pairs, reason = typical_first(group.fix_pairs or group.hits), doubt(group)
        about = pairs[0].about
        what = command(about.name, *group.only_with) if about.noun == "denied" else code(about.name)
        what = f"{pairs[0].mistake}s of {what}" if about.noun == "denied_file" else what
        # Any other way past the user's own hook is not for ax to suggest.
        if group.edit and group.edit.type in ("program", "wrapper") and gate.is_harmless(group.edit, pairs):
            text = f"One of the user's hooks denies {what} here. {instruction(group.edit, pairs)}."
        else:
            group = replace(group, edit=None)
            often = "often " if reason else ""
            text = (
                f"One of the user's hooks {often}denies {what} here; leave that to the user, and do not work around it."
            )
        return habit(
            group,
            text,
            trigger=_form(group),
            is_harmless=gate.is_plain_path(about.name.replace(" ", "/")) and not reason,
        )


def _form(found: Recurrence) -> dict[str, object]:
    return failing_form(replace(found, edit=None))


KIND = Denial("denial", "denied", "denied_file", "denied_tool")
