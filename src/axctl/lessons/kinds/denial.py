"""One of the user's hooks keeps denying a call."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from axctl.lessons.counter_evidence import doubt, note_working_calls, weighed
from axctl.lessons.fixes import gate
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.kinds.mistakes import SESSIONS_FOR_A_HABIT, Habits, habit
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Candidate, History
from axctl.lessons.wording import failing_form, quoted_error, typical_first


class Denial(Habits):
    def observe(self, history: History) -> Sequence[Sighting]:
        seen = super().observe(history)
        for found in self.recurring(seen):
            note_working_calls(history.store, found, _form(found))
        return seen

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        # When sessions agree on what the hook wants, the calls that it then accepted do not speak against it.
        parts = (part for found in self.recurring(seen) for part in ([found] if found.edit else weighed(found)))
        return [part for part in parts if part.sessions >= SESSIONS_FOR_A_HABIT]

    def word(self, group: Recurrence) -> Candidate:
        pairs, edit = typical_first(group.fix_pairs or group.hits), group.edit
        about, is_conditional = pairs[0].about, bool(doubt(group))
        what = command(about.name, *group.only_with) if about.noun == "denied" else code(about.name)
        what = f"{pairs[0].mistake}s of {what}" if about.noun == "denied_file" else what
        opening = f"One of the user's hooks denies {'some uses of ' * is_conditional}{what} here"
        is_told = gate.is_plain_path(about.name.replace(" ", "/"))
        if edit:
            # Another tool or a step before is what hooks ask for. Any other change may have been a way around one.
            is_told &= edit.type in ("program", "wrapper", "before") and gate.is_harmless(edit, pairs)
            text, warning = f"{opening}. {instruction(edit, pairs)}.", gate.warning(edit, pairs)
        elif is_conditional:
            text = f"{opening}{quoted_error(pairs[0], is_told=False)}; do not work around it."
            is_told, warning = False, None
        else:
            text, warning = f"{opening}; do not try it, and do not work around the hook.", None
        trigger = {} if is_conditional else _form(group)
        return habit(group, text, trigger=trigger, is_harmless=is_told, warning=warning)


def _form(found: Recurrence) -> dict[str, object]:
    return failing_form(replace(found, edit=None))


KIND = Denial("denial", "denied", "denied_file", "denied_tool")
