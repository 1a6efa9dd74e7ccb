"""A harness's tool keeps refusing the same arguments, and a retry that changes one parameter is accepted."""

from collections.abc import Iterable, Sequence

from axctl.lessons.dry_run import Matcher, PastCall
from axctl.lessons.fixes.sentences import code
from axctl.lessons.fixes.signs import short_arguments
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import (
    SESSIONS_FOR_A_HABIT,
    Mistakes,
    advice,
    quoted_error,
)
from axctl.lessons.mining import Recurrence, Sighting, agreed, grouped, in_order
from axctl.shell.plain_values import HIDDEN, is_identifier

_LONGEST_VALUE = 6


class ToolArguments(Mistakes):
    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        """A tool is the same in every repository."""
        groups = grouped(in_order(seen), lambda hit: (hit.harness, hit.subject), SESSIONS_FOR_A_HABIT)
        return [Recurrence(f"{hits[0].subject}@{hits[0].harness}", "machine", hits, agreed(hits)) for hits in groups]

    def word(self, group: Recurrence) -> Advice | None:
        if not (edit := group.edit):
            return None
        example, tool, name = group.fix_pairs[0], code(edit.of), (edit.drop or edit.add)[0]
        is_told = is_identifier(name) and not (edit.drop and edit.add)
        if not edit.drop:
            text = f"{tool} needs its parameter {code(name)}."
        elif not edit.add:
            text = f"{tool} refuses the parameter {code(name)}; leave it out."
        else:  # Only the error says when the value is wrong, and the user has to read that first.
            said = quoted_error(example, is_told=False)
            value = edit.drop[1] if len(edit.drop[1]) <= _LONGEST_VALUE else HIDDEN
            text = f"{tool} refuses some calls with {code(f'{name}: {value}')}{said}; give {code(name)} another value."

        def is_of_the_form(call: PastCall, given: str) -> bool:
            value = short_arguments(given).get(name)
            has_form = value == edit.drop[1] if edit.drop and edit.add else (value is not None) == bool(edit.drop)
            return has_form and call.harness == example.harness

        matcher = Matcher([{"name": edit.of}], accepts=is_of_the_form)
        return advice(
            group,
            "habit",
            text,
            matcher,
            harness=example.harness,
            mistake=edit.of,
            fix=example.fix,
            is_harmless=is_told,
        )


KIND = ToolArguments("tool_arguments", "arguments")
