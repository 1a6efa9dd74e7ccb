"""One of the user's hooks keeps denying a call."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from axctl.lessons.dry_run import Matcher, exactly
from axctl.lessons.fixes import fix_classes
from axctl.lessons.fixes.sentences import code, command, instruction
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.command import failing_form, matcher_of
from axctl.lessons.kinds.mistakes import (
    SESSIONS_FOR_A_HABIT,
    Narrowed,
    advice,
    narrowed,
    quoted_error,
    still_works,
    typical_first,
)
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.model import Json


class Denial(Narrowed):
    def matcher(self, found: Recurrence) -> Matcher:
        about, kinds = found.hits[0].about, {hit.mistake for hit in found.hits}
        if about.noun == "denied_tool":
            return Matcher([{"name": about.name}])
        if about.noun == "denied_file":
            return Matcher(file=exactly(about.name), accepts=lambda call, _: call.kind in kinds)
        return Matcher([_form(found)])

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        # When sessions agree on what the hook wants, the calls that it then accepted do not speak against it.
        parts = (part for found in self.recurring(seen) for part in ([found] if found.edit else narrowed(found)))
        return [part for part in parts if part.sessions >= SESSIONS_FOR_A_HABIT]

    def word(self, group: Recurrence) -> Advice:
        pairs, edit = typical_first(group.fix_pairs or group.hits), group.edit
        about, is_conditional = pairs[0].about, still_works(group)
        what = command(about.name, *group.only_with) if about.noun == "denied" else code(about.name)
        what = f"{pairs[0].mistake}s of {what}" if about.noun == "denied_file" else what
        opening = f"One of the user's hooks denies {'some uses of ' * is_conditional}{what} here"
        is_told = fix_classes.is_plain_path(about.name.replace(" ", "/"))
        if edit:
            # Another tool or a step before is what hooks ask for. Any other change may have been a way around one.
            is_told &= edit.type in ("program", "wrapper", "before") and fix_classes.is_harmless(edit, pairs)
            text, warning = f"{opening}. {instruction(edit, pairs)}.", fix_classes.warning(edit, pairs)
        elif is_conditional:
            text = f"{opening}{quoted_error(pairs[0], is_told=False)}; do not work around it."
            is_told, warning = False, None
        else:
            text, warning = f"{opening}; do not try it, and do not work around the hook.", None
        trigger = {} if is_conditional else _form(group)
        matcher = matcher_of(group) if edit else self.matcher(group)
        return advice(group, "habit", text, matcher, trigger=trigger, is_harmless=is_told, warning=warning)


def _form(found: Recurrence) -> Json:
    return failing_form(replace(found, edit=None))


KIND = Denial("denial", "denied", "denied_file", "denied_tool")
